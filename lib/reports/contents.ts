import { hasData } from "@/db/sqlite/sums";
import { ascending } from "@/lib/collections";
import { timeZone } from "@/lib/options";
import { type Dimension, dimensionNamed, valueIn } from "@/lib/query/dimensions";
import { datedDays } from "@/lib/query/ledger";
import { dataOptions } from "@/lib/query/query";
import { loadSpend } from "@/lib/query/spend";
import { defineReport } from "./report";

const LISTED_DIMENSIONS = [
  "project",
  "source",
  "executor_model",
  "advisor_model",
  "model",
  "role",
  "branch",
  "agent",
  "effort",
];
const MOST_VALUES = 200;

export const contents = defineReport({
  summary: "Whether the store has data, and its first and last day.",
  options: dataOptions.extend({ tz: timeZone.default("UTC").describe("The time zone of the days.") }),
  run: async (ledger, { tz }) => ({
    tz,
    has_data: await hasData(ledger.usage.connection),
    dated: await datedDays(ledger, tz),
  }),
});

export const filterValues = defineReport({
  summary: `The dimensions in use, each with up to ${MOST_VALUES} values to filter by.`,
  options: dataOptions,
  async run(ledger) {
    const { entries } = await loadSpend(ledger, { tz: "UTC", filter: [] });
    const tags = new Set(entries.flatMap((entry) => Object.keys(entry.labels.tags ?? {}).map((key) => `tag:${key}`)));
    const dimensions = [...[...tags].sort(ascending), ...LISTED_DIMENSIONS].map((name) => {
      const dimension = dimensionNamed(name) as Dimension;
      const values = new Set(entries.flatMap((entry) => valueIn(entry, dimension, ledger.book) ?? []));
      return { dimension: name, values: [...values].sort(ascending).slice(0, MOST_VALUES) };
    });
    return { dimensions: dimensions.filter(({ values }) => values.length > 0) };
  },
});
