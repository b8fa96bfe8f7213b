import { join } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": join(import.meta.dirname, "..", "..") } },
  test: {
    include: ["tests/clients/*.clients.ts"],
    globalSetup: join(import.meta.dirname, "install.ts"),
    env: { ADVISOR_LEDGER_CLICKHOUSE_URL: "" },
    setupFiles: ["tests/support/scratch-spool.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
