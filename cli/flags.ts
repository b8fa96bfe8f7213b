import type { Command } from "commander";
import type * as z from "zod";
import { machineZone } from "@/lib/calendar";
import type { RawOptions } from "@/lib/reports";
import { helpOf, valueNameOf } from "./option-help";

const SWITCHES = ["advisor_alone", "batch", "unmetered", "correct_time", "dry_run", "anyway", "only_new"];
const REPEATABLE = ["filter", "vs_filter", "tag", "by"];

export type Flags = Record<string, unknown>;

const camelCase = (name: string) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/** Declares a schema's options as flags, but for those that are arguments. Returns how to read them back. */
export function addOptions(command: Command, schema: z.ZodObject): (flags: Flags) => RawOptions {
  const names = Object.keys(schema.shape);
  const positional = command.registeredArguments.map((argument) => argument.name());
  for (const name of names.filter((other) => !positional.includes(other))) {
    const flag = `--${name.replaceAll("_", "-")}`;
    const withValue = `${flag} <${valueNameOf(name)}>`;
    const description = helpOf(schema.shape[name]);
    if (SWITCHES.includes(name)) command.option(flag, description);
    else if (REPEATABLE.includes(name))
      command.option(withValue, description, (value, earlier: string[] = []) => [...earlier, value]);
    else command.option(withValue, description);
  }
  command.option("--json", "Print the answer as JSON.");
  return (flags) => {
    const options = Object.fromEntries(
      names.map((name) => [
        name,
        positional.includes(name) ? command.args[positional.indexOf(name)] : flags[camelCase(name)],
      ]),
    );
    return "tz" in options ? { ...options, tz: options.tz ?? machineZone() } : options;
  };
}
