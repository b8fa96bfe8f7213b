import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { LedgerError } from "@/lib/errors";
import { counted } from "@/lib/format";
import { ImportRun } from "@/lib/ingest/import-run";
import { defaultOptions, defaultsFrom } from "@/lib/ingest/options";
import { describeCounts, foundNothing, nothingFoundReason } from "@/lib/ingest/summary";
import type { ImportSummary } from "@/lib/ingest/types";
import { parseOptions, serverUrl, shortName } from "@/lib/options";
import { addOptions, stopSignal } from "./command";
import { printJson, say, warn } from "./print";
import { withProgress } from "./progress";

const WATCH_EVERY_MS = 1000;
const STANDARD_INPUT = "standard input";
const RETRIES = 4;
const REJECTIONS_SHOWN = 20;

const options = defaultOptions.extend({
  server: serverUrl.optional().describe("Send to this server, without any text. The token is ADVISOR_LEDGER_TOKEN."),
  sender: shortName
    .optional()
    .describe('This machine\'s name on the server. By default "files from" and its host name.'),
});

async function remoteImport(url: string, sender = `files from ${hostname()}`, stop?: AbortSignal) {
  const { RemoteImport } = await import("@/lib/ingest/remote/remote-import");
  const onFailedAttempt = (error: Error) => warn(error.message);
  // A watch waits out a server that is down for any time.
  return new RemoteImport(
    { url, sender, token: process.env.ADVISOR_LEDGER_TOKEN },
    stop ? { retries: 10, forever: true, signal: stop, onFailedAttempt } : { retries: RETRIES },
  );
}

async function follow(run: ImportRun, paths: string[], stop: AbortSignal) {
  warn(`Watching ${paths.join(", ")}. Press Ctrl-C to stop.`);
  let shown = "";
  for (let changed = true; ; changed = await run.addPaths(paths)) {
    const counts = changed ? describeCounts(await run.conclude("running")) : shown;
    if (counts !== shown) warn(counts);
    shown = counts;
    if (stop.aborted) return;
    await sleep(WATCH_EVERY_MS, undefined, { signal: stop }).catch(() => {});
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
  for (const { message, files, file_count } of notices)
    warn(`${files[0]}${file_count > 1 ? ` and ${file_count - 1} more` : ""}: ${message}`);
}

export function addImport(program: Command) {
  const command = program.command("import <path...>").description("Import log files and folders. - is standard input.");
  const optionsIn = addOptions(command.option("--watch", "Go on following the paths as they grow."), options);
  command.action(async (names: string[], flags) => {
    const { server, sender, ...rest } = parseOptions(options, optionsIn(flags));
    const given = defaultsFrom(rest);
    const paths = names.filter((name) => name !== "-");
    if (flags.watch && paths.length < names.length)
      throw new LedgerError("invalid_request", "--watch follows files and folders, not standard input.");
    const stop = flags.watch ? stopSignal() : undefined;
    const shown = names.map((one) => (one === "-" ? STANDARD_INPUT : one));
    const name = shown.length > 3 ? `${shown[0]} and ${shown.length - 1} more` : shown.join(", ");
    const destination = server
      ? await remoteImport(server, sender, stop)
      : await (await openLedger()).usage.beginImport({ name, via: "cli", given });
    const run = new ImportRun(destination, given);
    const summary = await run.complete(async () => {
      if (paths.length < names.length) await run.addStream(STANDARD_INPUT, process.stdin);
      await withProgress((onProgress) => run.addPaths(paths, onProgress));
      if (stop) await follow(run, paths, stop);
    });

    printProblems(summary, REJECTIONS_SHOWN);
    const isEmpty = foundNothing(summary) && !stop;
    if (isEmpty && summary.rejected_count === 0) warn(`${name}: ${nothingFoundReason(summary)}`);
    if (flags.json) printJson({ id: "id" in destination ? destination.id : undefined, ...summary });
    else say(describeCounts(summary));
    if (isEmpty || summary.rejected_count > 0) process.exitCode = 1;
  });
}
