import { execSync } from "node:child_process";
import { appendFileSync, chmodSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sumOf } from "@/lib/collections";
import { count, dollars } from "@/lib/format";
import { emptyFolder, keptFolder, median, ours, printHeading, printRatio, run } from "./measure";
import { writeTranscripts } from "./transcripts";

const CCUSAGE = "ccusage@20.0.24";
const BYTES = 500e6;

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name));

/** Its native program, without the Node wrapper, which would add to its time. */
async function installCcusage(): Promise<string> {
  const folder = await keptFolder("ccusage", (prefix) =>
    execSync(`npm install --prefix . --no-save ${CCUSAGE}`, { cwd: prefix, stdio: ["ignore", 2, 2] }),
  );
  const program = join(
    folder,
    "node_modules",
    "@ccusage",
    `ccusage-${process.platform}-${process.arch}`,
    "bin",
    "ccusage",
  );
  chmodSync(program, 0o755);
  return program;
}

const transcripts = (times: number) =>
  keptFolder(`transcripts-${times}x`, async (folder) => {
    writeTranscripts(folder, times * BYTES, times);
    // An import trusts a file's times only once they are a moment old.
    await sleep(3000);
  });

/** Adds a response to a file for one import, and takes it off again. */
function importGrown(data: string, folder: string, file: string) {
  const { size } = statSync(file);
  const line = readFileSync(file, "utf8")
    .split("\n")
    .findLast((text) => text.includes('"usage"')) as string;
  appendFileSync(file, `${line.replace('"id":"msg_', '"id":"msg_grown')}\n`);
  try {
    const grown = ours(data, "import", folder);
    if (grown.answer.responses_new !== 1) throw new Error("The import missed the added response.");
    return grown.ms;
  } finally {
    truncateSync(file, size);
  }
}

function checkTotals(
  report: { total: { cost_usd: string }; rows: Record<string, number>[] },
  { totals }: { totals: Record<string, number> },
  mustAgree: boolean,
) {
  const fields = {
    input_tokens: "inputTokens",
    output_tokens: "outputTokens",
    cache_read_tokens: "cacheReadTokens",
    cache_write_tokens: "cacheCreationTokens",
  };
  const pairs = Object.entries(fields).map(([own, theirs]) => ({
    name: own,
    own: sumOf(report.rows, (row) => row[own] ?? 0),
    theirs: totals[theirs],
  }));
  const differing = pairs
    .filter(({ own, theirs }) => own !== theirs)
    .map(({ name, own, theirs }) => `${name} ${count(own)} against ${count(theirs)}`);
  const costs = [report.total.cost_usd, totals.totalCost].map(dollars);
  if (costs[0] !== costs[1]) differing.push(`cost ${costs.join(" against ")}`);
  console.log(
    differing.length
      ? `\nThe totals differ: ${differing.join("; ")}.`
      : `\nThe totals agree: all four token counts, and ${costs[0]}.`,
  );
  if (differing.length && mustAgree) process.exitCode = 1;
}

export async function againstCcusage(runs: number, ownFolder?: string) {
  const program = await installCcusage();
  const folder = ownFolder ? resolve(ownFolder) : await transcripts(1);
  const home = emptyFolder("claude");
  symlinkSync(folder, join(home, "projects"));
  const files = filesIn(folder);
  const rounds = Array.from({ length: runs }, () => {
    const data = emptyFolder("store");
    return {
      theirs: run(program, ["claude", "daily", "--offline", "--json"], { CLAUDE_CONFIG_DIR: home }),
      first: ours(data, "import", folder),
      again: ours(data, "import", folder),
      report: ours(data, "report", "--by", "day,model"),
      storeBytes: statSync(join(data, "ledger.db")).size,
      // A user's own files are never written to.
      grown: ownFolder ? Number.NaN : importGrown(data, folder, files[0] as string),
    };
  });
  const [round] = rounds as [(typeof rounds)[number]];
  const middle = (pick: (one: typeof round) => number) => median(rounds.map(pick));
  const responses = round.first.answer.responses_new;
  const theirs = middle((one) => one.theirs.ms);
  printHeading(
    `${count(sumOf(files, (file) => statSync(file).size) / 1e6)} MB in ${count(files.length)} files, ${count(responses)} responses, ${count(round.storeBytes / responses)} bytes stored for each`,
    "one ccusage report",
  );
  printRatio(
    "first import",
    middle((one) => one.first.ms),
    theirs,
    1.5,
  );
  printRatio(
    "import again, unchanged",
    middle((one) => one.again.ms),
    theirs,
    0.25,
  );
  if (!ownFolder)
    printRatio(
      "import again, one file grown",
      middle((one) => one.grown),
      theirs,
      0.25,
    );
  printRatio(
    "report",
    middle((one) => one.report.ms),
    theirs,
    0.25,
  );
  checkTotals(round.report.answer, round.theirs.answer, !ownFolder);
}

export async function importAtTenTimes(runs: number) {
  const folders = [await transcripts(1), await transcripts(10)];
  const rounds = Array.from({ length: runs }, () =>
    folders.map((folder) => ours(emptyFolder("store"), "import", folder)),
  );
  const middle = (size: number, figure: "ms" | "peakMb") =>
    median(rounds.map((round) => round[size]?.[figure] as number));
  printHeading("A first import of 5 GB", "500 MB");
  printRatio("time", middle(1, "ms"), middle(0, "ms"), 11);
  printRatio("peak memory", middle(1, "peakMb"), middle(0, "peakMb"), 1.5, "MB");
}
