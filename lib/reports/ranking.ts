import * as z from "zod";
import { wholeNumber } from "@/lib/options";
import { dimensionOption, queryOptions, scopeOf } from "@/lib/query/query";
import { rankGroups, tallyGroups } from "@/lib/query/ranking";
import { splitFields } from "@/lib/query/tally";
import { dimensionOf } from "@/lib/usage/dimensions";
import { defineReport } from "./report";

export const ranking = defineReport({
  summary: "The costliest values of one dimension, however many it has.",
  options: queryOptions.safeExtend({
    dimension: dimensionOption
      .refine((name) => dimensionOf(name)?.on !== "time", "Times are not ranked. Ask for spend by them.")
      .default("model")
      .describe("What to rank."),
    search: z.string().normalize("NFC").optional().describe("Only values that hold this text."),
    top: wholeNumber(1, 1000).default(25).describe("How many values."),
  }),
  tables: ["rows"],
  thread: () => "scan",
  async run(ledger, { dimension, search, top, ...query }) {
    const { groups, count } = await rankGroups(ledger, query, [dimension], { search, limit: top });
    const tallies = await tallyGroups(ledger, query, [dimension], groups);
    const rows = tallies.map(({ sum }, index) => ({ value: groups[index]?.[0] ?? null, ...splitFields(sum) }));
    return { ...scopeOf(query), dimension, rows, has_more: count > top };
  },
});
