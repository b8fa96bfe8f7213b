import { ascending } from "@/lib/collections";
import { dimensionList, queryOptions, scopeOf } from "@/lib/query/query";
import { loadSpend, totalOf } from "@/lib/query/spend";
import { splitFields, tallyBy, tokenFields } from "@/lib/query/tally";
import { dimensionOf } from "@/lib/usage/dimensions";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";

export const spend = defineReport({
  summary: "Spend and tokens, grouped by any dimensions.",
  options: queryOptions.safeExtend({
    by: dimensionList.prefault("role,model").describe("Dimensions to group by, with commas between."),
  }),
  tables: ["rows"],
  thread: () => "scan",
  async run(ledger, query) {
    const { by } = query;
    const loaded = await loadSpend(ledger, query, { by });
    const groups = tallyBy(loaded.entries, (entry) => by.map((name) => entry.by[name] ?? null));
    const timeColumn = by.findIndex((name) => dimensionOf(name).on === "time");
    if (timeColumn >= 0)
      groups.sort((a, b) => ascending(a.key[timeColumn] ?? "undated", b.key[timeColumn] ?? "undated"));
    const rows = groups
      .filter(({ items }) => items.some((entry) => !entry.kind.tokenless))
      .map(({ key, sum }) => ({
        ...(Object.fromEntries(by.map((name, index) => [name, key[index]])) as object),
        cost_usd: usdOrNull(sum.cost),
        advisor_usd: splitFields(sum).advisor_usd,
        ...tokenFields(sum.tokens),
        unpriced_tokens: sum.unpricedTokens,
        advisor_calls: sum.calls,
      }));
    return { ...scopeOf(query), by, total: totalOf(loaded), rows };
  },
});

export type SpendRow = Awaited<ReturnType<typeof spend.run>>["rows"][number] & Record<string, unknown>;
