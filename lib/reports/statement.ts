import * as z from "zod";
import { dayAt, firstDayOf, firstDaysIn, lastDayOf, startOfDay } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { day } from "@/lib/options";
import type { Entry } from "@/lib/query/entries";
import { datedDays } from "@/lib/query/ledger";
import type { Filter } from "@/lib/query/query";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { loadSpend, totalOf } from "@/lib/query/spend";
import { splitFields, tally, tallyBy } from "@/lib/query/tally";
import { dimensionOf } from "@/lib/usage/dimensions";
import { apportionCents, type Money, toCents, usd, usdInCents, usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";

const periodOf = (first: string) => ({ from: first, to: lastDayOf(first, "month") });

/** The latest month with data that has ended, or else the first with data, or else this one. */
function usualMonth(months: string[], today: string): string {
  const current = firstDayOf(today, "month");
  return months.findLast((first) => first < current) ?? months[0] ?? current;
}

/** `amount` is the team's share of the total in cents. Its parts are rounded so that they add up to it in turn. */
function lineOf(team: string | null, entries: Entry[], amount: Money, undated: Entry[]) {
  const sum = tally(entries);
  const parts = [sum.executorCost, sum.advisorCost, (sum.cost ?? 0n) - sum.executorCost - sum.advisorCost];
  const [executor, advisor, other] = apportionCents(parts, amount).map(usdInCents) as [string, string, string];
  const exact = splitFields(sum);
  const isUnknown = sum.cost === null && sum.unpricedTokens + sum.unmetered + sum.lost > 0;
  const ownUndated = undated.filter((entry) => entry.by.team === team);
  return {
    line: team === null ? ("unassigned" as const) : ("team" as const),
    team,
    amount_usd: isUnknown ? null : usdInCents(amount),
    executor_usd: exact.executor_usd && executor,
    advisor_usd: exact.advisor_usd && advisor,
    other_usd: other,
    exact_usd: isUnknown ? null : usd(sum.cost ?? 0n),
    responses: sumOf(entries, (entry) => entry.responses),
    advisor_calls: sum.calls,
    unpriced_tokens: sum.unpricedTokens,
    unmetered_calls: sum.unmetered,
    unfinished_responses: sumOf(entries, (entry) => entry.unfinished),
    may_repeat_usd: usd(sum.mayRepeat),
    /** In no month, and so not in the amount. */
    undated_usd: ownUndated.length > 0 ? usdOrNull(tally(ownUndated).cost) : "0",
  };
}

export const statement = defineReport({
  summary: "A month's spend by team, in cents that add up to the total.",
  options: queryOptions
    .safeExtend({
      month: z
        .string()
        .refine((month) => day.safeParse(`${month}-01`).success, "Write it like 2026-11.")
        .optional()
        .describe("The month. By default the latest with data that has ended."),
    })
    .refine(({ month, from, to }) => !month || !(from || to), { path: ["month"], error: "Give it or days, not both." }),
  tables: ["lines"],
  thread: () => "scan",
  async run(ledger, { month, ...asked }) {
    const today = dayAt(Date.now(), asked.tz);
    const dated = await datedDays(ledger, asked.tz);
    const months = dated ? firstDaysIn(dated.from, dated.to, "month") : [];
    const isOfTime = ({ name }: Filter) => dimensionOf(name).on === "time";
    const query =
      asked.from || asked.to || (!month && asked.filter.some(isOfTime))
        ? asked
        : { ...asked, ...periodOf(month ? `${month}-01` : usualMonth(months, today)) };
    const spend = await loadSpend(ledger, query, { by: ["team"] });
    const undatedFilter = [...query.filter.filter((one) => !isOfTime(one)), { name: "day", value: null }];
    const undated = await loadSpend(ledger, { tz: query.tz, filter: undatedFilter }, { by: ["team"] });

    const groups = tallyBy(spend.entries, (entry) => [entry.by.team ?? null]).map(({ key: [team], items }) => ({
      team,
      items,
    }));
    const unassigned = groups.find(({ team }) => team === null) ?? { team: null, items: [] };
    const ordered = [...groups.filter((group) => group !== unassigned), unassigned];
    const total = toCents(tally(spend.entries).cost ?? 0n);
    const amounts = apportionCents(
      ordered.map(({ items }) => tally(items).cost ?? 0n),
      total,
    );
    const scope = scopeOf(query);
    const lines = ordered.map(({ team, items }, index) => ({
      from: scope.from,
      to: scope.to,
      tz: scope.tz,
      ...lineOf(team, items, amounts[index] as Money, undated.entries),
    }));
    return {
      ...scope,
      /** The period has not ended, so more spend may come. */
      is_open: ((await selectionOf(ledger, query)).ranges.at(-1)?.[1] ?? 0) > startOfDay(today, query.tz),
      amount_usd: usdInCents(total),
      total: totalOf(spend),
      undated: {
        responses: undated.responses,
        cost_usd: undated.entries.length > 0 ? usdOrNull(tally(undated.entries).cost) : "0",
      },
      lines,
      months: months.map(periodOf),
    };
  },
});
