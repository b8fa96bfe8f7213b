import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { compileProductForTests } from "./scripts/product-for-tests.js";

/** Only a module that vitest loads itself can be replaced by a mock. */
const WITH_MOCKS = ["tests/link-collisions.test.ts"];

const ALL = readdirSync("tests", { recursive: true }).flatMap((name) =>
  String(name).endsWith(".test.ts") ? `tests/${name}` : [],
);
/** `npm run test:unit` leaves out the files that start a process or draw thousands of random cases. */
const isUnit = (file) =>
  !file.endsWith("-simulation.test.ts") &&
  !/\.(?:serve|start)\(|spawns: true|fast-check/.test(readFileSync(file, "utf8"));
const chosen = process.env.npm_lifecycle_event === "test:unit" ? ALL.filter(isUnit) : ALL;

export default defineConfig({
  test: {
    maxWorkers: "100%",
    // Files share a process, so that the product's modules are loaded and warmed up once. None may leave a global changed.
    isolate: false,
    // The shell may name a real ClickHouse, which these tests must leave alone.
    env: { ADVISOR_LEDGER_CLICKHOUSE_URL: "" },
    setupFiles: ["tests/support/scratch-spool.ts"],
    restoreMocks: true,
    // Many tests start real processes, and none is about speed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        resolve: { alias: await compileProductForTests() },
        test: { name: "compiled", include: chosen, exclude: WITH_MOCKS },
      },
      {
        extends: true,
        resolve: { alias: { "@": import.meta.dirname } },
        test: { name: "source", include: WITH_MOCKS },
      },
    ],
  },
});
