import { ascending } from "@/lib/collections";
import { manyTexts } from "@/lib/options";
import { dimensionNamed, valueIn } from "@/lib/query/dimensions";
import { queryOptions, scopeOf, unknownDimension } from "@/lib/query/query";
import { loadSpend } from "@/lib/query/spend";
import { splitFields, tallyBy, tokenFields, totalOf } from "@/lib/query/tally";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";

const groupings = manyTexts.transform((texts, context) =>
  [...new Set(texts.flatMap((text) => text.split(",")).map((name) => name.trim()))].flatMap((name) => {
    const dimension = dimensionNamed(name);
    if (!dimension) context.addIssue(unknownDimension(name));
    return dimension ? { name, dimension } : [];
  }),
);

export const spend = defineReport({
  summary: "Spend and tokens, grouped by any dimensions.",
  options: queryOptions.safeExtend({
    by: groupings.prefault("role,model").describe("Dimensions to group by, with commas between."),
  }),
  tables: ["rows"],
  thread: () => "scan",
  async run(ledger, query) {
    const { by } = query;
    const grains = new Set(by.flatMap(({ dimension }) => (dimension.on === "time" ? dimension.grain : [])));
    const loaded = await loadSpend(ledger, query, {
      grain: grains.size > 1 ? "day" : [...grains][0],
      byConversation: by.some(({ dimension }) => dimension.on === "conversation"),
    });
    const groups = tallyBy(loaded.entries, (entry) =>
      by.map(({ dimension }) => valueIn(entry, dimension, ledger.book)),
    );
    const timeColumn = by.findIndex(({ dimension }) => dimension.on === "time");
    if (timeColumn >= 0)
      groups.sort((a, b) => ascending(a.key[timeColumn] ?? "undated", b.key[timeColumn] ?? "undated"));
    const rows = groups
      .filter(({ items }) => items.some((entry) => !entry.kind.tokenless))
      .map(({ key, sum }) => ({
        ...(Object.fromEntries(by.map(({ name }, index) => [name, key[index]])) as object),
        cost_usd: usdOrNull(sum.cost),
        advisor_usd: splitFields(sum).advisor_usd,
        ...tokenFields(sum.tokens),
        unpriced_tokens: sum.unpricedTokens,
        advisor_calls: sum.calls,
      }));
    return { ...scopeOf(query), by: by.map(({ name }) => name), total: totalOf(loaded), rows };
  },
});

export type SpendRow = Awaited<ReturnType<typeof spend.run>>["rows"][number] & Record<string, unknown>;
