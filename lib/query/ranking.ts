import { valueName } from "@/lib/format";
import { dimensionOf } from "@/lib/usage/dimensions";
import { weightsByField } from "@/lib/usage/pricing/sort-weights";
import type { RowKind } from "@/lib/usage/row";
import { loadEntries } from "./entries";
import type { Ledger } from "./ledger";
import { narrowed, type Query } from "./query";
import { selectionOf } from "./selection";
import type { Sides } from "./sides";
import { type Span, spansOf, valueOfSpan } from "./spans";
import { tally, tallyBy } from "./tally";
import type { Grouping, Ranking, Values, Weigher } from "./usage-store";
import { FEW_VALUES } from "./usage-store";

export const ORDERS = [
  "cost",
  "executor",
  "advisor",
  "change",
  "per_conversation",
  "hit_rate",
  "truncation",
  "name",
] as const;
export type Order = (typeof ORDERS)[number];

/** `by` may hold one time at most. */
async function planOf(ledger: Ledger, queries: Query[], by: string[]) {
  const { usage, book } = ledger;
  const grain = by.map(dimensionOf).find((dimension) => dimension.on === "time")?.grain;
  const last = queries.at(-1) as Query;
  const spans: (Span & { sign: number })[] = [];
  for (const query of queries) {
    const own = await spansOf(ledger, await selectionOf(ledger, query), query.tz, grain);
    spans.push(...own.map((span) => ({ ...span, sign: query === last ? 1 : -1 })));
  }
  async function groupingOf(name: string): Promise<Grouping> {
    const dimension = dimensionOf(name);
    if (dimension.on === "time")
      return {
        ofRange: spans.map((span) => valueOfSpan(span, dimension.grain, last.tz)),
      };
    if (!dimension.isModel) return { dimension: name };
    const logged = await usage.values(name);
    return { dimension: name, rename: Object.fromEntries(logged.map((id) => [id, book.canonical(id) as string])) };
  }
  const selection = { ...(await selectionOf(ledger, last)), ranges: spans.map((span) => span.range) };
  return { spans, selection, groupings: await Promise.all(by.map(groupingOf)) };
}

function scoringFor(
  order: Order,
  { book }: Ledger,
  spans: (Span & { sign: number })[],
): Pick<Ranking, "score" | "per"> {
  const cost: Weigher = (kind, index) => {
    const { range, sign } = spans[index] as (typeof spans)[number];
    return weightsByField(book.ratesOf(kind, range[0] || null), sign);
  };
  const only =
    (matches: (kind: RowKind) => boolean, weigh: Weigher): Weigher =>
    (kind, range) =>
      matches(kind) ? weigh(kind, range) : {};
  const isExecutor = ({ role }: RowKind) => role === "executor";
  const calls = (...outcomes: string[]) =>
    only(
      ({ outcome = "" }) => outcomes.includes(outcome),
      () => ({ rows: 1 }),
    );
  return {
    cost: { score: cost },
    change: { score: cost },
    executor: { score: only(isExecutor, cost) },
    advisor: { score: only(({ role }) => role === "advisor", cost) },
    per_conversation: { score: cost, per: "conversation" as const },
    hit_rate: {
      score: only(isExecutor, () => ({ cache_read: 1 })),
      per: only(isExecutor, () => ({ input: 1, cache_read: 1, write_5m: 1, write_1h: 1 })),
    },
    truncation: { score: calls("truncated"), per: calls("truncated", "answered") },
    name: {},
  }[order];
}

interface Wanted extends Pick<Ranking, "search" | "isAscending" | "limit"> {
  order?: Order;
  offset?: number;
  /** What the order "change" compares. The baseline must lie before the other side. */
  sides?: Sides;
}

/** One page of the groups by some dimensions, however many there are. The store ranks them, and nothing is priced. */
export async function rankGroups(ledger: Ledger, query: Query, by: string[], wanted: Wanted) {
  const { order = "cost", offset = 0, sides, ...page } = wanted;
  const queries = order === "change" && sides ? [sides.baseline, sides.current] : [query];
  const { spans, selection, groupings } = await planOf(ledger, queries, by);
  const search = page.search?.toLowerCase();
  const alsoFound = by.flatMap((name, index) => {
    const grouping = groupings[index] as Grouping;
    const known = "ofRange" in grouping ? grouping.ofRange : (dimensionOf(name).values ?? []);
    return known.flatMap((value) =>
      search && value && valueName({ name, value }).toLowerCase().includes(search) ? value : [],
    );
  });
  return ledger.usage.rank(selection, groupings, { ...scoringFor(order, ledger, spans), offset, alsoFound, ...page });
}

const keepingTo = (query: Query, by: string[], groups: Values[]) =>
  narrowed(
    query,
    by.flatMap((name, index) =>
      [...new Set(groups.map((values) => values[index] ?? null))].map((value) => ({ name, value })),
    ),
  );

/** The priced sums of just those groups, in their order. */
export async function tallyGroups(ledger: Ledger, query: Query, by: string[], groups: Values[]) {
  if (groups.length === 0) return [];
  const entries = await loadEntries(ledger, keepingTo(query, by, groups), { by });
  const found = new Map(
    tallyBy(entries, (entry) => by.map((name) => entry.by[name] ?? null)).map((one) => [one.text, one]),
  );
  return groups.map((values) => found.get(JSON.stringify(values)) ?? { items: [], sum: tally([]) });
}

/** How many conversations have traffic in each of those groups. */
export async function conversationsIn(ledger: Ledger, query: Query, by: string[], groups: Values[]) {
  if (groups.length === 0) return [];
  // Keeping to the groups saves work only where they are a few of very many.
  const many = (await ledger.usage.dimensions()).filter((one) => one.values > FEW_VALUES).map((one) => one.name);
  const isFew = by.some((name) => name === "conversation" || many.includes(name));
  const { selection, groupings } = await planOf(ledger, [isFew ? keepingTo(query, by, groups) : query], by);
  const counts = await ledger.usage.countConversations(selection, groupings);
  const found = new Map(counts.map(({ values, conversations }) => [JSON.stringify(values), conversations]));
  return groups.map((values) => found.get(JSON.stringify(values)) ?? 0);
}
