import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { openStoresAt } from "@/db/open";
import { LedgerError } from "@/lib/errors";
import { counted } from "@/lib/format";
import { ImportRun } from "@/lib/ingest/import-run";
import { scoreName } from "@/lib/ingest/scores/import-scores";
import { decimal, parseOptions } from "@/lib/options";
import { ledgerOn, type Stores } from "@/lib/query/ledger";
import { checkMarkdown } from "./check-markdown";
import { addOptions } from "./flags";
import { printProblems } from "./import";
import { printJson, say } from "./print";
import { importScoresAt } from "./scores";

const REJECTIONS_SHOWN = 20;

/** The notices of an import that mean that some spend was not stored. */
const SKIPPED_SPEND: Record<string, string> = {
  cut_off: "a last line that is cut off",
  missing_steps: "results whose earlier steps are missing",
  no_bodies: "captured requests without their responses",
  span_without_id: "spans that could not be counted",
};

const options = z.object({
  max_increase: decimal(4, 1_000_000, "%").describe("The most that the cost may rise, in percent."),
  scores: z.string().optional().describe("A file of scores. With it, the cost that counts is per success."),
  baseline_scores: z.string().optional().describe("The baseline's scores, where they are in a file of their own."),
  name: scoreName.optional().describe("Which score, where the file has several."),
});

/** One side's logs and scores, in a store that holds nothing else. */
async function load(stores: Stores, paths: string[], scores?: string, name?: string) {
  const run = new ImportRun(await stores.usage.beginImport({ name: "check", via: "cli" }));
  const summary = await run.complete(() => run.addPaths(paths));
  printProblems(summary, REJECTIONS_SHOWN);
  const badScores = scores ? (await importScoresAt(stores.usage, scores, name)).rejected_count : 0;
  const rejected = summary.rejected_count + badScores;
  const unread = [
    ...(rejected > 0 ? [`${counted(rejected, "line")} that could not be read`] : []),
    ...summary.notices.flatMap(({ code }) => SKIPPED_SPEND[code] ?? []),
  ];
  return { ledger: await ledgerOn(stores), unread };
}

export function addCheck(program: Command) {
  const command = program
    .command("check <path...>")
    .description("Compare new logs with a baseline, for CI. Exits 1 if the cost rose too far or success fell.")
    .requiredOption("--baseline <path...>", "The logs to compare with: files or folders.");
  const optionsIn = addOptions(command, options);
  command.action(async (paths: string[], flags) => {
    const { max_increase, scores, baseline_scores = scores, name } = parseOptions(options, optionsIn(flags));
    if (!scores && (baseline_scores || name))
      throw new LedgerError("invalid_request", "Give the scores of the new logs with --scores.");
    const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-check-"));
    const opened: Stores[] = [];
    async function side(file: string, logs: string[], scoresFile?: string) {
      const stores = await openStoresAt(join(folder, file));
      opened.push(stores);
      return load(stores, logs, scoresFile, name);
    }
    try {
      const baseline = await side("baseline.db", flags.baseline, baseline_scores);
      const current = await side("current.db", paths, scores);
      const { check } = await import("@/lib/reports/check");
      const result = await check({ baseline, current }, max_increase, scores ? { name } : undefined);
      if (flags.json) printJson(result);
      else say(checkMarkdown(result));
      if (!result.passed) process.exitCode = 1;
    } finally {
      for (const stores of opened) stores.close();
      rmSync(folder, { recursive: true, force: true });
    }
  });
}
