import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import * as z from "zod";
import { openLedger } from "@/db/open";
import { ACTIONS, type ActionName, type Result } from "@/lib/admin";
import { LedgerError } from "@/lib/errors";
import { periodName } from "@/lib/format";
import { parseOptions, serverUrl } from "@/lib/options";
import { type Answer, type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { act, answer } from "@/workers/in-thread";
import { addOptions, type Flags } from "./flags";
import { DIMENSIONS_HELP } from "./option-help";
import { printChunks, printJson, say, warn } from "./print";

function sayScope({
  synthetic,
  from,
  to,
  tz,
  filter,
}: {
  synthetic?: true;
  from?: string;
  to?: string;
  tz?: string;
  filter?: string[];
}) {
  if (synthetic) say("Synthetic sample data.");
  if (filter) say([periodName(from, to), tz, ...filter].join(" · "), "");
}

const remoteOptions = z.object({ server: serverUrl.optional() });

/** Adds `--server` to a schema's flags. Returns how to read them back, with the sample made ready where it is asked for. */
export function addReadingOptions(command: Command, schema: z.ZodObject) {
  const optionsIn = addOptions(command, schema);
  command.option(
    "--server <url>",
    "Ask this server instead of the local store, with the token in ADVISOR_LEDGER_TOKEN.",
  );
  if ("filter" in schema.shape) command.addHelpText("after", DIMENSIONS_HELP);
  return async (flags: Flags) => {
    const { server } = parseOptions(remoteOptions, flags);
    const options = optionsIn(flags);
    if (options.data === "sample" && !server)
      await (await import("@/lib/sample/ensure")).ensureSample(await openLedger("sample"));
    return { server, options };
  };
}

async function pointToFirstImport() {
  const { imports } = await answer("imports", { limit: 1 });
  if (imports.length > 0) return;
  warn("Nothing has been imported yet. Run `advisor-ledger import PATH`, or add --data sample to try synthetic data.");
}

/** A command that prints a report: for reading, as JSON or as CSV. `after` runs whatever the format. */
export function reportCommand<Name extends ReportName>(
  parent: Command,
  usage: string,
  name: Name,
  print: (result: Answer<Name>, options: RawOptions) => void,
  after?: (result: Answer<Name>, options: RawOptions) => Promise<void>,
) {
  const { summary, options: schema, tables }: Report = REPORTS[name];
  const command = parent.command(usage).description(summary);
  const prepare = addReadingOptions(command, schema);
  if (tables) command.option("--csv [table]", `Print a table as CSV: ${tables.join(", ")}.`);
  return command.action(async () => {
    const flags = command.opts();
    const { server, options } = await prepare(flags);
    const ask = async () =>
      (server ? (await import("./remote")).answerFrom(server, name, options) : answer(name, options)) as Promise<
        Answer<Name>
      >;
    if (flags.csv && !flags.json) {
      await printCsv(name, flags.csv === true ? undefined : flags.csv, options, server);
      return after?.(await ask(), { ...options, server });
    }
    const result = await ask();
    if (flags.json) printJson(result);
    else {
      // A document names its scope itself.
      if (!("markdown" in result)) sayScope(result as object);
      print(result, options);
      if ("filter" in options && !server && options.data !== "sample") await pointToFirstImport();
    }
    await after?.(result, { ...options, server });
  });
}

async function printCsv(name: ReportName, asked: string | undefined, options: RawOptions, server?: string) {
  const { csvPage, csvPages, tableOf } = await import("@/lib/reports/csv");
  const table = tableOf(name, asked);
  await printChunks(
    server
      ? (await import("./remote")).textFrom(server, name, { ...options, format: "csv", table })
      : csvPages((cursor) => csvPage(answer, name, table, { ...options, cursor })),
  );
}

/** Asks before something that cannot be undone. `deed` is worded like "remove import 3". */
export async function confirm(deed: string) {
  if (!process.stdin.isTTY) throw new LedgerError("refused", `Add --yes to ${deed}.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal.question(`Really ${deed}? [y/N] `).finally(() => terminal.close());
  if (!/^y/i.test(reply)) throw new LedgerError("conflict", "Nothing was changed.");
}

const sayMessage = (result: object) => say((result as { message: string }).message);

export function actionCommand<Name extends ActionName>(
  parent: Command,
  usage: string,
  name: Name,
  print: (result: Result<Name>) => void = sayMessage,
) {
  const command = parent.command(usage).description(ACTIONS[name].summary);
  const optionsIn = addOptions(command, ACTIONS[name].options);
  return command.action(async () => {
    const result = await act(name, optionsIn(command.opts()));
    (command.opts().json ? printJson : print)(result);
  });
}
