import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["tests/**/*.test.ts"],
    maxWorkers: "100%",
    // Files share a process, so that the product's modules are loaded and warmed up once. None may leave a global changed.
    isolate: false,
    // The shell may name a real ClickHouse, which these tests must leave alone.
    env: { ADVISOR_LEDGER_CLICKHOUSE_URL: "" },
    restoreMocks: true,
    // Many tests start real processes, and none is about speed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
  },
});
