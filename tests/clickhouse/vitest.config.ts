import { defineConfig } from "vitest/config";
import { compileProductForTests } from "../../scripts/product-for-tests.js";

/** The tests that are about the store, whichever it is. The others would only repeat themselves. */
const OF_ANY_STORE =
  "properties linked-properties identity sparse-runs files explore teams scores forget many-values store-contract rollup prune context statement limited-readers released-format-2".split(
    " ",
  );

export default defineConfig({
  resolve: { alias: await compileProductForTests() },
  test: {
    include: ["tests/clickhouse/*.clickhouse.ts", ...OF_ANY_STORE.map((name) => `tests/**/${name}.test.ts`)],
    setupFiles: ["tests/support/scratch-spool.ts"],
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 300_000,
  },
});
