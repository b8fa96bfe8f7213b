import { once } from "node:events";
import type { Command } from "commander";
import type * as z from "zod";
import { openLedger } from "@/db/open";
import { ACTIONS, type ActionName, type Result } from "@/lib/admin";
import { machineZone } from "@/lib/calendar";
import { periodName } from "@/lib/format";
import { type Answer, type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { act, answer } from "@/workers/in-thread";
import { printJson, say } from "./print";

const SWITCHES = ["advisor_alone", "batch", "unmetered"];
const REPEATABLE = ["filter", "vs_filter", "tag", "by"];

export type Flags = Record<string, unknown>;

const camelCase = (name: string) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/** Declares a schema's options as flags, but for the one that is the argument. Returns how to read them back. */
export function addOptions(command: Command, schema: z.ZodObject): (flags: Flags) => RawOptions {
  const names = Object.keys(schema.shape);
  const argument = command.registeredArguments[0]?.name();
  for (const name of names.filter((other) => other !== argument)) {
    const flag = `--${name.replaceAll("_", "-")}`;
    const { description } = schema.shape[name];
    if (SWITCHES.includes(name)) command.option(flag, description);
    else if (REPEATABLE.includes(name))
      command.option(`${flag} <value>`, description, (value, earlier: string[] = []) => [...earlier, value]);
    else command.option(`${flag} <value>`, description);
  }
  command.option("--json", "Print one JSON value.");
  return (flags) => {
    const options = Object.fromEntries(
      names.map((name) => [name, name === argument ? command.args[0] : flags[camelCase(name)]]),
    );
    return "tz" in options ? { ...options, tz: options.tz ?? machineZone() } : options;
  };
}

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
  const optionsIn = addOptions(command, schema);
  if (tables) command.option("--csv [table]", `Print a table as CSV: ${tables.join(", ")}.`);
  command.action(async () => {
    const flags = command.opts();
    const options = optionsIn(flags);
    if (options.data === "sample") await (await import("@/lib/sample/ensure")).ensureSample(await openLedger("sample"));
    if (flags.csv && !flags.json) {
      await printCsv(name, flags.csv === true ? undefined : flags.csv, options);
      return after?.(await answer(name, options), options);
    }
    const result = await answer(name, options);
    if (flags.json) printJson(result);
    else {
      // A document names its scope itself.
      if (!("markdown" in result)) sayScope(result as object);
      print(result, options);
    }
    await after?.(result, options);
  });
}

async function printCsv(name: ReportName, table: string | undefined, options: RawOptions) {
  const { csvPage, csvPages, tableOf } = await import("@/lib/reports/csv");
  for await (const page of csvPages((cursor) => csvPage(answer, name, tableOf(name, table), { ...options, cursor }))) {
    if (!process.stdout.write(page)) await once(process.stdout, "drain");
  }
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

/** Aborts at Ctrl-C or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  return stop.signal;
}
