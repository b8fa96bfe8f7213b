// Run under with-clickhouse.js. The acceptance cases lie beside the project where they are to be had.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

const ACCEPTANCE = "../shared/acceptance/run.mjs";

execFileSync("vitest", ["run", "--config", "tests/clickhouse/vitest.config.ts", ...process.argv.slice(2)], {
  stdio: "inherit",
});
if (process.argv.length === 2 && existsSync(ACCEPTANCE))
  execFileSync(process.execPath, [ACCEPTANCE], { stdio: "inherit" });
