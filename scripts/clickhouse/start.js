import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const VERSION = "3.4.0";

/** chdb is ClickHouse's own embedded build. It takes over 500 MB, so it is installed on demand, where git ignores it. */
export const INSTALLED = join(import.meta.dirname, "..", "..", ".clickhouse", VERSION);

function install() {
  if (existsSync(join(INSTALLED, "node_modules", ".package-lock.json"))) return;
  mkdirSync(INSTALLED, { recursive: true });
  writeFileSync(join(INSTALLED, "package.json"), JSON.stringify({ private: true, dependencies: { chdb: VERSION } }));
  execSync("npm install --ignore-scripts --no-audit --no-fund", { cwd: INSTALLED, stdio: ["ignore", 2, 2] });
}

/** Starts ClickHouse on loopback with its data in a folder. Stopping it is a kill, which it must survive. */
export async function startClickHouse(folder, port = 0) {
  install();
  const front = spawn(process.execPath, [join(import.meta.dirname, "front.js"), folder, String(port)], {
    stdio: ["ignore", "pipe", 2],
  });
  const ended = once(front, "exit");
  for await (const url of createInterface(front.stdout)) return { url, stop: () => front.kill("SIGKILL") && ended };
  throw new Error("ClickHouse did not start.");
}
