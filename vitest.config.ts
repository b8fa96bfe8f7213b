import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  // Many tests start real processes, and none is about speed.
  test: { include: ["tests/**/*.test.ts"], maxWorkers: "100%", testTimeout: 240_000, hookTimeout: 120_000 },
});
