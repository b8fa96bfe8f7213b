import * as z from "zod";
import { ascending } from "@/lib/collections";
import { timeZone } from "@/lib/options";
import { datedDays } from "@/lib/query/ledger";
import { dataOptions } from "@/lib/query/query";
import { dimensionsInUse, valuesInUse } from "@/lib/query/values";
import { DIMENSION_NAMES, dimensionOf } from "@/lib/usage/dimensions";
import { defineReport } from "./report";

const MOST_VALUES = 200;

export const contents = defineReport({
  summary: "Whether the store has data, and its first and last day.",
  options: dataOptions.extend({ tz: timeZone.default("UTC").describe("The time zone of the days.") }),
  run: async (ledger, { tz }) => ({ tz, has_data: await ledger.usage.hasData(), dated: await datedDays(ledger, tz) }),
});

export const filterValues = defineReport({
  summary: `The dimensions in use, each with up to ${MOST_VALUES} values to filter by.`,
  options: dataOptions.extend({ search: z.string().optional().describe("Only values that hold this text.") }),
  async run(ledger, { search }) {
    const { book } = ledger;
    // Tags are not in the table's list, and so come first.
    const inUse = (await dimensionsInUse(ledger)).sort(
      (a, b) => DIMENSION_NAMES.indexOf(a.name) - DIMENSION_NAMES.indexOf(b.name),
    );
    const dimensions = [];
    for (const { name } of inUse) {
      const logged = await valuesInUse(ledger, name, { search, limit: MOST_VALUES });
      const values = dimensionOf(name).isModel ? logged.map((id) => book.canonical(id) as string) : logged;
      dimensions.push({ dimension: name, values: [...new Set(values)].sort(ascending) });
    }
    return { dimensions: dimensions.filter(({ values }) => values.length > 0) };
  },
});
