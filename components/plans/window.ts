import type { View } from "@/components/shell/view";
import { WINDOW_DAYS } from "@/lib/analysis/plans";

/** What the period's picker says on the pages that replay a window. */
export const withoutPeriod = ({ params }: View) =>
  params.filter.some((filter) => /^(hour|day|week|month)=/.test(filter))
    ? undefined
    : `Last ${WINDOW_DAYS} days of logs`;

/** The period of a link to a page that would otherwise show all the data. */
export const periodOf = ({ from, to }: { from: string | null; to: string | null }) => ({ from, to });
