// Runs a command with ADVISOR_LEDGER_CLICKHOUSE_URL set to a ClickHouse of its own, which is gone afterwards.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startClickHouse } from "./clickhouse/start.js";

const [command, ...args] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-clickhouse-"));
const { url, stop } = await startClickHouse(folder);
try {
  const env = { ...process.env, ADVISOR_LEDGER_CLICKHOUSE_URL: url };
  const [status] = await once(spawn(command, args, { env, stdio: "inherit" }), "exit");
  process.exitCode = status ?? 1;
} finally {
  await stop();
  rmSync(folder, { recursive: true, force: true });
}
