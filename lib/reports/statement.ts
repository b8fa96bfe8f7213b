import * as z from "zod";
import { dayAt, firstDayOf, firstDaysIn, isoTime, lastDayOf, startOfDay } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { day } from "@/lib/options";
import { type ClosedMonth, closedFor } from "@/lib/query/closed-month";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { inCents, isOfTime, loadDays, loadFigures, type StatementFigures } from "@/lib/query/statement-figures";
import { parseUsd, sumMoney, usdInCents } from "@/lib/usage/pricing/money";
import { mergedTeam, namesOfTeam } from "@/lib/usage/teams";
import { defineReport } from "./report";

export const monthOption = z
  .string("It is missing.")
  .refine((month) => day.safeParse(`${month}-01`).success, "Write it like 2026-11.");

export const periodOf = (first: string) => ({ from: first, to: lastDayOf(first, "month") });

/** The latest month with data that has ended, or else the first with data, or else this one. */
function usualMonth(months: string[], today: string): string {
  const current = firstDayOf(today, "month");
  return months.findLast((first) => first < current) ?? months[0] ?? current;
}

/** A closed statement has a line for each team, so no other filter can be answered from it. */
function closedUnder({ teamRules }: Ledger, all: ClosedMonth[], { from, to, filter }: Query) {
  const closed = all.find(({ figures }) => figures.from === from && figures.to === to);
  if (!closed || filter.some(({ name }) => name !== "team")) return undefined;
  return filter.length > 0
    ? closedFor(
        closed,
        filter.flatMap(({ value }) => namesOfTeam(teamRules, value)),
      )
    : closed;
}

/** Pruning leaves whole every day from the first that is kept, so only those days are compared. */
async function changesSince(ledger: Ledger, closed: ClosedMonth, query: Query) {
  const keptFrom = (await ledger.usage.keptFrom()) ?? 0;
  function byTeam(days: ClosedMonth["days"]) {
    const groups = [
      ...groupBy(
        days.filter((one) => startOfDay(one.day, query.tz) >= keptFrom),
        ({ team }) => team && mergedTeam(ledger.teamRules, team),
      ),
    ];
    const amounts = inCents(groups.map(([, own]) => sumMoney(own, ({ cost_usd }) => parseUsd(cost_usd))));
    return new Map(groups.map(([team], index) => [team, amounts[index] ?? 0n]));
  }
  const [then, now] = [byTeam(closed.days), byTeam(await loadDays(ledger, query, closed.was_billed))];
  return [...new Set([...then.keys(), ...now.keys()])]
    .map((team) => ({ team, amount: (now.get(team) ?? 0n) - (then.get(team) ?? 0n) }))
    .filter(({ amount }) => amount !== 0n)
    .sort((a, b) => Math.abs(Number(b.amount)) - Math.abs(Number(a.amount)));
}

/** The table for finance: its `charged_usd` adds up to the invoice, or without a bill to the logged amount. */
function chargesOf({ from, to, tz, lines, unlogged, other_products }: StatementFigures) {
  const unloggedOf = (team: string | null) => unlogged.find((one) => one.team === team)?.amount_usd ?? null;
  const none = { logged_usd: null, executor_usd: null, advisor_usd: null, other_usd: null };
  const onlyBilled = (line: "team" | "product" | "difference", name: string | null, amount: string) => ({
    ...{ from, to, tz, line, name, charged_usd: amount as string | null, ...none },
    unlogged_usd: line === "product" ? null : amount,
  });
  const logged = lines.map(({ line, team, amount_usd, executor_usd, advisor_usd, other_usd }) => {
    const unlogged_usd = team && unloggedOf(team);
    const charged_usd = unlogged_usd ? usdInCents(parseUsd(amount_usd ?? "0") + parseUsd(unlogged_usd)) : amount_usd;
    return {
      from,
      to,
      tz,
      line,
      name: team,
      charged_usd,
      logged_usd: amount_usd,
      executor_usd,
      advisor_usd,
      other_usd,
      unlogged_usd,
    };
  });
  const [hasLine, rest] = [(team: string) => lines.some((line) => line.team === team), unloggedOf(null)];
  return [
    ...logged.filter(({ name }) => name),
    ...unlogged.flatMap(({ team, amount_usd }) => (team && !hasLine(team) ? onlyBilled("team", team, amount_usd) : [])),
    ...logged.filter(({ name }, index) => !name && lines[index]?.exact_usd !== "0"),
    ...other_products.map(({ product, amount_usd }) => onlyBilled("product", product, amount_usd)),
    ...(rest ? [onlyBilled("difference", null, rest)] : []),
  ];
}

export const statement = defineReport({
  summary: "A month's spend by team, in cents that add up to the total, and to the bill where one covers it.",
  options: queryOptions
    .safeExtend({
      month: monthOption.optional().describe("The month. By default the latest with data that has ended."),
    })
    .refine(({ month, from, to }) => !month || !(from || to), { path: ["month"], error: "Give it or days, not both." }),
  tables: ["lines", "charges", "apart"],
  thread: () => "scan",
  async run(ledger, { month, ...asked }) {
    const today = dayAt(Date.now(), asked.tz);
    const [dated, allClosed] = [await datedDays(ledger, asked.tz), await ledger.settings.listClosedMonths()];
    const billed = ledger.isLimited ? [] : await ledger.settings.listBilledMonths();
    const others = [...billed, ...allClosed.map((one) => one.month)]
      .map((one) => `${one}-01`)
      .filter((one) => one <= today);
    const months = [...new Set([...(dated ? firstDaysIn(dated.from, dated.to, "month") : []), ...others])].sort();
    const period =
      asked.from || asked.to || (!month && asked.filter.some(isOfTime))
        ? asked
        : { ...asked, ...periodOf(month ? `${month}-01` : usualMonth(months, today)) };
    const closed = closedUnder(ledger, allClosed, period);
    const live = await loadFigures(ledger, { ...period, tz: closed?.figures.tz ?? period.tz });
    const figures = { ...live, ...closed?.figures };
    const query = { ...period, tz: figures.tz };
    const changes = closed && (await changesSince(ledger, closed, query));
    return {
      ...scopeOf(query),
      /** The period has not ended, so more spend may come. */
      is_open:
        ((await selectionOf(ledger, query)).ranges.at(-1)?.[1] ?? 0) >
        startOfDay(dayAt(Date.now(), query.tz), query.tz),
      ...figures,
      charges: chargesOf(figures),
      closed_at: isoTime(closed?.closed_at ?? null),
      /** For a closed month: what its logged amount would now be, less what it is. */
      changed_since_usd: changes ? usdInCents(sumMoney(changes, ({ amount }) => amount)) : null,
      changed_since: (changes ?? []).map(({ team, amount }) => ({ team, amount_usd: usdInCents(amount) })),
      /** For a closed month: what the stored bill says now, where that differs. */
      invoice_now_usd: closed && live.invoice_usd !== figures.invoice_usd ? live.invoice_usd : null,
      months: months.map(periodOf),
    };
  },
});
