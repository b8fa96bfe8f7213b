import * as z from "zod";
import { DIMENSION_NAMES } from "@/lib/usage/dimensions";

/** What the help calls an option's value, where the option's own name would not show its form. */
const VALUE_NAMES: Record<string, string> = {
  from: "YYYY-MM-DD",
  to: "YYYY-MM-DD",
  vs_from: "YYYY-MM-DD",
  vs_to: "YYYY-MM-DD",
  month: "YYYY-MM",
  at: "ISO-time",
  tz: "Area/City",
  filter: "dimension=value",
  vs_filter: "dimension=value",
  tag: "key=value",
  by: "dimension",
  server: "url",
};

export const valueNameOf = (option: string) => VALUE_NAMES[option] ?? "value";

/** An option's description, with its choices and its default where the schema has them. */
export function helpOf(option: z.ZodType): string {
  const inner = option instanceof z.ZodOptional || option instanceof z.ZodDefault ? option.unwrap() : option;
  const description = option.description ?? "";
  if (!(inner instanceof z.ZodEnum)) return description;
  const byDefault = option instanceof z.ZodDefault ? option.def.defaultValue : undefined;
  const choices = inner.options.map((choice) => (choice === byDefault ? `${choice} (the default)` : choice));
  const isListed = inner.options.every((choice) => description.includes(String(choice)));
  return isListed && !byDefault ? description : `${description} One of: ${choices.join(", ")}.`;
}

export const DIMENSIONS_HELP = `\nThe dimensions are:\n  ${DIMENSION_NAMES.join(", ").replace(/(.{60,}?,) /g, "$1\n  ")}`;
