// A closed month's statement, as it is stored.

import { STAND_IN } from "@/lib/usage/forgotten";
import { parseUsd, sumMoney, usdInCents } from "@/lib/usage/pricing/money";
import type { StatementFigures } from "./statement-figures";

type OfWhole = "total" | "undated";

export interface ClosedMonth {
  month: string;
  closed_at: number;
  /** Figures that cover only some teams lack the totals of the whole. */
  figures: Omit<StatementFigures, OfWhole> & Partial<Pick<StatementFigures, OfWhole>>;
  /** The exact spend of each team on each day, so that what is left after pruning can still be compared. */
  days: { day: string; team: string | null; cost_usd: string }[];
  /** The month was closed beside a bill, and so without the spend through Bedrock or Vertex. */
  was_billed: boolean;
}

/** Some teams' lines, with what they were charged beyond their logs, and nothing else of the bill. */
export function closedFor(closed: ClosedMonth, teams: (string | null)[]): ClosedMonth {
  const own = <Row extends { team: string | null }>(rows: Row[]) => rows.filter(({ team }) => teams.includes(team));
  const { from, to, tz, prices, lines, apart, unlogged } = closed.figures;
  const amount_usd = usdInCents(sumMoney(own(lines), (line) => parseUsd(line.amount_usd ?? "0")));
  const unbilled = {
    billed_usd: null,
    invoice_usd: null,
    billed_days: null,
    billed_workspaces: null,
    other_products: [],
  };
  return {
    ...closed,
    figures: {
      from,
      to,
      tz,
      prices,
      amount_usd,
      lines: own(lines),
      apart: own(apart),
      unlogged: own(unlogged).filter(({ team }) => team),
      ...unbilled,
    },
    days: own(closed.days),
  };
}

/** A forgotten team keeps its lines. In the logs its spend now has no team, which is no change. */
export function withoutTeams(closed: ClosedMonth, isForgotten: (team: string) => boolean): ClosedMonth {
  const { lines, unlogged, apart } = closed.figures;
  const all = [...new Set([...lines, ...unlogged, ...apart].map(({ team }) => team))];
  const standIn = (team: string) => `${STAND_IN} ${all.indexOf(team) + 1}`;
  const renamed = <Row extends { team: string | null }>(
    rows: Row[],
    nameOf: (team: string) => string | null = standIn,
  ) => rows.map((row) => (row.team && isForgotten(row.team) ? { ...row, team: nameOf(row.team) } : row));
  return {
    ...closed,
    figures: { ...closed.figures, lines: renamed(lines), unlogged: renamed(unlogged), apart: renamed(apart) },
    days: renamed(closed.days, () => null),
  };
}
