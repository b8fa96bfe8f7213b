import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { quantile } from "@/lib/collections";
import { packageFile } from "@/lib/paths";

const WORK_FOLDER = resolve(process.env.BENCH_FOLDER ?? ".bench");
export const BIN = packageFile("bin", "advisor-ledger.js");

export const REPORT_PEAK =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

export const peakIn = (stderr: string) => Number([...stderr.matchAll(/^peak (\d+)/gm)].at(-1)?.[1]) / 1024;

export const ON_SQLITE = { ADVISOR_LEDGER_CLICKHOUSE_URL: "" };

export const median = (values: number[]) => quantile(values, 0.5) as number;

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work, after a run to warm up. They take turns, so that a busy moment hits them alike. */
export async function inTurn<Name extends string>(
  runs: number,
  works: Record<Name, () => unknown>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => unknown>(works).map(([name, work]) => ({ name, work, times: [] as number[] }));
  for (const { work } of entries) await work();
  for (let run = 0; run < runs; run++) for (const { work, times } of entries) times.push(await timed(work));
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}

/** A whole process, from start to exit. */
export function run(program: string, args: string[], env: Record<string, string>) {
  // Node would read those certificates at every start, and no command that is timed here uses the network.
  const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    env: { ...inherited, ...env } as NodeJS.ProcessEnv,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  const ms = performance.now() - start;
  // An import that rejects a line exits 1, as real folders can make it do.
  if (status !== 0 && !stdout?.includes("responses_new"))
    throw new Error(`${program} ${args.join(" ")} failed: ${stderr}`);
  return { ms, answer: JSON.parse(stdout), peakMb: peakIn(stderr) };
}

export const oursWith = (env: Record<string, string>, data: string, ...args: string[]) =>
  run(process.execPath, ["--import", REPORT_PEAK, BIN, ...args, "--json"], { ...env, ADVISOR_LEDGER_DATA: data });

export const ours = (data: string, ...args: string[]) => oursWith(ON_SQLITE, data, ...args);

export function emptyFolder(name: string): string {
  const folder = join(WORK_FOLDER, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** A folder that is filled once, and kept for later runs. */
export async function keptFolder(name: string, fill: (folder: string) => unknown): Promise<string> {
  const folder = join(WORK_FOLDER, name);
  if (!existsSync(`${folder}.done`)) {
    console.error(`Making ${name}…`);
    await fill(emptyFolder(name));
    writeFileSync(`${folder}.done`, "");
  }
  return folder;
}

export const figure = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** One row of a Markdown table. */
export function printRatio(work: string, measured: number, against: number, target: number, unit = "ms") {
  const ratio = measured / against;
  console.log(
    `| ${work} | ${figure(measured)} ${unit} | ${figure(against)} ${unit} | ${ratio.toFixed(2)} × | ${target} ×, ${ratio <= target ? "met" : "missed"} |`,
  );
}

export const printHeading = (title: string, against: string) =>
  console.log(`\n${title}\n\n| work | measured | ${against} | ratio | target |\n|---|---|---|---|---|`);
