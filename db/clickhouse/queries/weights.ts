import { numbers } from "@/db/clickhouse/parameters";
import { getOrCreate } from "@/lib/collections";
import type { Weigher } from "@/lib/query/usage-store";
import { WEIGHTED_FIELDS } from "@/lib/usage/pricing/sort-weights";
import type { RowKind } from "@/lib/usage/row";

export const WEIGHED = ["rows", ...WEIGHTED_FIELDS] as const;

/**
 * SQL for the weight of a row that has `kind_id`, `range` and the counts. It is a whole number, so that a sum of
 * weights is the same in whatever order ClickHouse adds them.
 */
export function weightSql(weigh: Weigher, kinds: Map<number, RowKind>, ranges: number): string {
  const distinct = new Map<string, { place: number; weights: ReturnType<Weigher> }>();
  const places = [...kinds.values()].flatMap((kind) =>
    Array.from({ length: ranges }, (_, range) => {
      const weights = weigh(kind, range);
      return getOrCreate(distinct, JSON.stringify(weights), () => ({ place: distinct.size + 1, weights })).place;
    }),
  );
  const firstPlaces = [...kinds.keys()].map((_, index) => index * ranges + 1);
  const place = `${numbers(places)}[transform(kind_id, ${numbers(kinds.keys())}, ${numbers(firstPlaces)}, toUInt64(0)) + range]`;
  const terms = WEIGHED.flatMap((field) => {
    const weights = [...distinct.values()].map((one) => one.weights[field] ?? 0);
    return weights.some(Boolean) ? `${field} * ${numbers(weights, "Float64")}[${place}]` : [];
  });
  return `round(${["toFloat64(0)", ...terms].join(" + ")})`;
}
