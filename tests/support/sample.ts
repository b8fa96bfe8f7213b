import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../scripts/sources.js";
import { createSandbox, TODAY } from "./processes";

const CACHE = "node_modules/.cache/advisor-ledger-tests";

/** The built command makes the sample once for each build, since that takes longer than most test files do. */
async function madeSample() {
  const name = `${digestOf(["dist/cli.js", "db/migrations"])}-${TODAY}.db`;
  const path = join(CACHE, name);
  if (existsSync(path)) return path;
  const box = createSandbox({ now: TODAY });
  const { status, stderr } = await box.run(["report", "--data", "sample"]);
  if (status !== 0) throw new Error(stderr);
  mkdirSync(CACHE, { recursive: true });
  for (const other of readdirSync(CACHE)) if (!other.startsWith(name)) rmSync(join(CACHE, other), { force: true });
  // Another test may be making it too, so it gets its name only once it is whole.
  copyFileSync(join(box.data, "sample.db"), `${path}.${process.pid}`);
  renameSync(`${path}.${process.pid}`, path);
  await box.remove();
  return path;
}

/** Gives a sandbox the sample as it is made on TODAY, and returns its path. */
export async function addSample(box) {
  const path = join(box.data, "sample.db");
  mkdirSync(box.data, { recursive: true });
  copyFileSync(await madeSample(), path);
  return path;
}
