import { statSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { LedgerError } from "@/lib/errors";
import { counted } from "@/lib/format";
import { HeldFiles } from "@/lib/ingest/held-files";
import { ImportRun } from "@/lib/ingest/import-run";
import { defaultOptions, defaultsFrom } from "@/lib/ingest/options";
import { fileNameOf, folderNameOf } from "@/lib/ingest/private-names";
import { describeCounts, foundNothing, nothingFoundReason } from "@/lib/ingest/summary";
import type { Destination, ImportHeading, ImportSummary } from "@/lib/ingest/types";
import { parseOptions, serverUrl, shortName } from "@/lib/options";
import type { ImportDefaults } from "@/lib/usage/record";
import { addOptions } from "./flags";
import { printJson, say, warn } from "./print";
import { withProgress } from "./progress";
import { stopSignal } from "./stop-signal";

const WATCH_EVERY_MS = 1000;
const STANDARD_INPUT = "standard input";
const STOP_GRACE_MS = 10_000;
const RETRIES = 4;
const REJECTIONS_SHOWN = 20;
const options = defaultOptions.extend({
  server: serverUrl
    .optional()
    .describe("Send the usage to this server, with the token in ADVISOR_LEDGER_TOKEN. No prompt or answer is sent."),
  sender: shortName
    .optional()
    .describe('This machine\'s name on the server. By default "files from" and its host name.'),
});

/** Lets the last round of a watch reach the server. */
function afterGrace(stop: AbortSignal): AbortSignal {
  const late = new AbortController();
  stop.addEventListener("abort", () => setTimeout(() => late.abort(), STOP_GRACE_MS).unref());
  return late.signal;
}

async function remoteImport(
  url: string,
  defaults: ImportDefaults | undefined,
  sender = `files from ${hostname()}`,
  stop?: AbortSignal,
) {
  const { RemoteImport } = await import("@/lib/ingest/remote/remote-import");
  const onFailedAttempt = (error: Error) => warn(error.message);
  // A watch waits out a server that is down for any time.
  return new RemoteImport(
    { url, sender, token: process.env.ADVISOR_LEDGER_TOKEN },
    defaults,
    stop ? { retries: 10, forever: true, signal: afterGrace(stop), onFailedAttempt } : { retries: RETRIES },
  );
}

function storedNameOf(path: string): string {
  if (path === "-") return STANDARD_INPUT;
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? fileNameOf(path) : folderNameOf(resolve(path));
}

function listed(names: string[]): string {
  const distinct = [...new Set(names)];
  return distinct.length > 3 ? `${distinct[0]} and ${distinct.length - 1} more` : distinct.join(", ");
}

async function follow(run: ImportRun, paths: string[], stop: AbortSignal) {
  warn(`Watching ${paths.join(", ")}. Press Ctrl-C to stop.`);
  let shown = "";
  for (let changed = true, isLastRound = false; ; changed = await run.addPaths(paths)) {
    const counts = changed ? describeCounts(await run.conclude("running")) : shown;
    if (counts !== shown) warn(counts);
    shown = counts;
    if (isLastRound) return;
    await sleep(WATCH_EVERY_MS, undefined, { signal: stop }).catch(() => {});
    // One more round after the signal, for the lines written just before it.
    isLastRound = stop.aborted;
  }
}

export function printProblems(
  {
    rejected,
    rejected_count,
    notices,
  }: Pick<ImportSummary, "rejected" | "notices"> & { rejected_count: number | null },
  shown = Infinity,
) {
  for (const { file, line, reason } of rejected.slice(0, shown))
    warn(`Rejected ${file}${line ? `:${line}` : ""}: ${reason}`);
  const unlisted = (rejected_count ?? 0) - Math.min(shown, rejected.length);
  if (unlisted > 0) warn(`… and ${counted(unlisted, "more rejection")}.`);
  for (const { message, files, file_count, line } of notices)
    warn(`${files[0]}${line ? `:${line}` : ""}${file_count > 1 ? ` and ${file_count - 1} more` : ""}: ${message}`);
}

export type BeginImport = (heading: ImportHeading) => Promise<Destination & { id: number }>;

/** The light package has no store, so it gives its own way to begin an import without a server. */
export function asImport(command: Command, beginLocally: BeginImport) {
  command.argument("<path...>").description("Import log files and folders. Give - to read standard input.");
  const optionsIn = addOptions(
    command.option("--watch", "Keep running, and import new lines and files as they appear."),
    options,
  );
  return command.action(async (names: string[], flags) => {
    const { server, sender, ...rest } = parseOptions(options, optionsIn(flags));
    const defaults = defaultsFrom(rest);
    const paths = names.filter((name) => name !== "-");
    if (flags.watch && paths.length < names.length)
      throw new LedgerError("invalid_request", "--watch follows files and folders, not standard input.");
    const stop = flags.watch ? stopSignal() : undefined;
    const held = stop && new HeldFiles();
    const name = listed(names.map(storedNameOf));
    const destination = server
      ? await remoteImport(server, defaults, sender, stop)
      : await beginLocally({ name, via: "cli", defaults });
    const run = new ImportRun(destination, held);
    const summary = await run.complete(async () => {
      if (paths.length < names.length) await run.addStream(STANDARD_INPUT, process.stdin);
      await withProgress((onProgress) => run.addPaths(paths, onProgress));
      if (stop) await follow(run, paths, stop).finally(() => held?.close());
    });

    printProblems(summary, REJECTIONS_SHOWN);
    const isEmpty = foundNothing(summary) && !stop;
    if (isEmpty && summary.rejected_count === 0) warn(`${listed(names)}: ${nothingFoundReason(summary)}`);
    if (summary.responses_alike > 0)
      warn("If --at was meant to correct the time of an earlier import, run this again with --correct-time.");
    if (flags.json) printJson({ id: "id" in destination ? destination.id : undefined, ...summary });
    else say(describeCounts(summary));
    if (isEmpty || summary.rejected_count > 0) process.exitCode = 1;
  });
}
