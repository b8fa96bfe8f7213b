// Run under with-clickhouse.js.
import { execFileSync } from "node:child_process";

execFileSync("vitest", ["run", "--config", "tests/clickhouse/vitest.config.ts", ...process.argv.slice(2)], {
  stdio: "inherit",
});
if (process.argv.length === 2) await import("./acceptance.js");
