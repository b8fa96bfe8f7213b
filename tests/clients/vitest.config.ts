import { defineConfig } from "vitest.config.ts";
import usual from "../../vitest.config.ts";

export default defineConfig({
  ...usual,
  test: { ...usual.test, include: ["tests/clients/*.clients.ts"], globalSetup: "tests/clients/install.ts" },
});
