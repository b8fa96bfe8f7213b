import type { View } from "@/components/shell/view";
import { filterName, periodName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export interface Comparing {
  view: View;
  comparison: Answer<"drivers">;
}

/** The part of the URL that chooses the baseline. */
export const againstIn = ({ params: { vs_from, vs_to, vs_filter } }: View) => ({ vs_from, vs_to, vs_filter });

export const csvOf = (view: View, table: string) => view.csv("/compare", table, againstIn(view));

export const sideName = (side: Answer<"drivers">["current"]) =>
  [periodName(side.from, side.to), ...side.filter.map(filterName)].join(", ");
