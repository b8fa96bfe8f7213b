import * as z from "zod";
import { utcDay } from "@/lib/calendar";
import { ascending } from "@/lib/collections";
import { timeZone } from "@/lib/options";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { dataOptions } from "@/lib/query/query";
import { dimensionsInUse, valuesInUse } from "@/lib/query/values";
import { DIMENSION_NAMES, dimensionOf } from "@/lib/usage/dimensions";
import { defineReport } from "./report";

const MOST_VALUES = 200;

export const contents = defineReport({
  summary: "Whether the store has data, its first and last day, and any work on it that is unfinished.",
  options: dataOptions.extend({ tz: timeZone.default("UTC").describe("The time zone of the days.") }),
  async run(ledger, { tz }) {
    const { usage, settings } = ledger;
    const keptFrom = await usage.keptFrom();
    const failed = (await settings.listFailedDeliveries()).length > 0;
    return {
      tz,
      has_data: await usage.hasData(),
      dated: await datedDays(ledger, tz),
      /** The UTC day before which all has been pruned. */
      kept_from: keptFrom === null ? null : utcDay(keptFrom),
      retention_days: (await settings.readRetention()) ?? null,
      unfinished_jobs: await usage.unfinishedJobs(),
      /** The webhook did not take its latest message. */
      alerts_failing: failed,
    };
  },
});

/** The dimensions in use. The team comes first, and then tags, which are not in the table's list. */
export async function dimensionsToOffer(ledger: Ledger): Promise<string[]> {
  const placeOf = (name: string) => (name === "team" ? -2 : DIMENSION_NAMES.indexOf(name));
  return (await dimensionsInUse(ledger)).map(({ name }) => name).sort((a, b) => placeOf(a) - placeOf(b));
}

export const filterValues = defineReport({
  summary: `The dimensions in use, each with up to ${MOST_VALUES} values to filter by.`,
  options: dataOptions.extend({ search: z.string().optional().describe("Only values that hold this text.") }),
  async run(ledger, { search }) {
    const { book } = ledger;
    const dimensions = [];
    for (const name of await dimensionsToOffer(ledger)) {
      const logged = await valuesInUse(ledger, name, { search, limit: MOST_VALUES });
      const values = dimensionOf(name).isModel ? logged.map((id) => book.canonical(id) as string) : logged;
      dimensions.push({ dimension: name, values: [...new Set(values)].sort(ascending) });
    }
    return { dimensions: dimensions.filter(({ values }) => values.length > 0) };
  },
});
