import { open } from "node:fs/promises";
import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { LedgerError } from "@/lib/errors";
import { fileNameOf } from "@/lib/ingest/private-names";
import { unreadableReason } from "@/lib/ingest/read-file";
import { importScores, scoreOptions } from "@/lib/ingest/scores/import-scores";
import { describeScores, noScoreReason } from "@/lib/ingest/summary";
import { parseOptions } from "@/lib/options";
import type { UsageStore } from "@/lib/query/usage-store";
import { addOptions } from "./flags";
import { printProblems } from "./import";
import { printJson, say, warn } from "./print";

const REJECTIONS_SHOWN = 20;

async function bytesOf(path: string) {
  const file = await open(path).catch((error) => {
    throw new LedgerError("unreadable", `${path}: ${unreadableReason(error)}`);
  });
  if (!(await file.stat()).isDirectory()) return file.createReadStream();
  await file.close();
  throw new LedgerError("unreadable", `${path} is a folder. Name the file of scores in it.`);
}

/** Imports a file of scores, and names its bad rows on standard error. */
export async function importScoresAt(usage: UsageStore, path: string, defaultName?: string) {
  const [name, bytes] = path === "-" ? ["standard input", process.stdin] : [fileNameOf(path), await bytesOf(path)];
  const summary = await importScores(usage, bytes, { name, via: "cli" }, defaultName);
  printProblems({ ...summary, notices: [] }, REJECTIONS_SHOWN);
  if (summary.scores_stored + summary.rejected_count === 0) warn(`${name}: ${noScoreReason(summary)}`);
  return summary;
}

export function addScores(program: Command) {
  const command = program
    .command("scores")
    .description("Import scores, which say whether each conversation succeeded.")
    .command("import <file>")
    .description(
      "Import CSV or JSON Lines with the fields conversation_id, and passed or score. Give - to read standard input.",
    );
  const optionsIn = addOptions(command, scoreOptions);
  command.action(async (path: string, flags) => {
    const { name } = parseOptions(scoreOptions, optionsIn(flags));
    const ledger = await openLedger();
    const summary = await importScoresAt(ledger.usage, path, name);
    await noteChange(ledger, atTerminal(), "importScores", { import: summary.id });
    if (flags.json) printJson(summary);
    else say(describeScores(summary));
    if (summary.scores_stored === 0 || summary.rejected_count > 0) process.exitCode = 1;
  });
}
