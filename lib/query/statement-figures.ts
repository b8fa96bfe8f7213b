// A period's spend by team as it stands now, tied to the bill where there is one.

import { firstDaysIn } from "@/lib/calendar";
import { groupBy, sumOf } from "@/lib/collections";
import { dimensionOf } from "@/lib/usage/dimensions";
import { fastIdOf } from "@/lib/usage/pricing/model-id";
import {
  apportionCents,
  type Money,
  parseUsd,
  sumMoney,
  toCents,
  usd,
  usdInCents,
  usdOrNull,
} from "@/lib/usage/pricing/money";
import { inRisingPrecedence, WORKSPACE } from "@/lib/usage/teams";
import { loadBilled, loadPayers, type PaidBy } from "./billed";
import type { Entry } from "./entries";
import type { Ledger } from "./ledger";
import { type Filter, type Query, scopeOf } from "./query";
import { type BilledRow, coversAll } from "./settings-store";
import { loadSpend, totalOf } from "./spend";
import { splitFields, tally, tallyBy } from "./tally";

export const isOfTime = ({ name }: Filter) => dimensionOf(name).on === "time";

/** Rounded so that they add up to their rounded sum. */
export const inCents = (amounts: Money[]) => apportionCents(amounts, toCents(sumMoney(amounts, (amount) => amount)));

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

type Line = ReturnType<typeof lineOf>;

/** Each team that owns workspaces pays what they were billed. What no team's line explains comes last. */
async function tieToBill(ledger: Ledger, query: Query, billed: BilledRow[], lines: Line[]) {
  const rules = inRisingPrecedence(
    (await ledger.settings.listTeamRules()).filter(({ dimension }) => dimension === WORKSPACE),
  );
  const ownerOf = ({ workspace, day, product }: Pick<BilledRow, "workspace" | "day" | "product">) =>
    product ? null : (rules.findLast(({ value, from }) => value === workspace && (from ?? "") <= day)?.team ?? null);
  const groups = [...groupBy(billed, (row) => JSON.stringify([ownerOf(row), row.product])).values()];
  const chargedFor = (rows: BilledRow[]) =>
    toCents(sumMoney(rows, (row) => parseUsd(row.charged_usd ?? row.list_usd ?? "0")));
  const parts = groups
    .map((rows) => ({ team: ownerOf(rows[0]), product: rows[0].product, amount: chargedFor(rows) }))
    .sort((a, b) => Number(b.amount - a.amount));
  const loggedBy = (some: Line[]) => sumMoney(some, (line) => parseUsd(line.amount_usd ?? "0"));
  const total = chargedFor(billed) - sumMoney(parts, ({ product, amount }) => (product ? amount : null));
  const workspaces = [...new Set(billed.map(({ workspace }) => workspace))];
  const days = rules.some(({ from }) => from) ? await loadDays(ledger, query, true) : [];
  /** On a day when a team owned no workspace, it pays what it logged, as any other team does. */
  function explainedBy(team: string) {
    const owns = (day: string) => workspaces.some((workspace) => ownerOf({ workspace, day, product: "" }) === team);
    const otherDays = sumMoney(days, (one) => (one.team === team && !owns(one.day) ? parseUsd(one.cost_usd) : null));
    return loggedBy(lines.filter((line) => line.team === team)) - toCents(otherDays);
  }
  const owners = parts.flatMap(({ team, amount }) => (team ? { team, amount: amount - explainedBy(team) } : []));
  const rest = total - loggedBy(lines) - sumMoney(owners, ({ amount }) => amount);
  return {
    billed_usd: usdInCents(total) as string | null,
    invoice_usd: usdInCents(chargedFor(billed)) as string | null,
    unlogged: [...owners, { team: null, amount: rest }].flatMap(({ team, amount }) =>
      amount === 0n ? [] : { team, amount_usd: usdInCents(amount) },
    ),
    other_products: parts.flatMap(({ product, amount }) =>
      product && amount !== 0n ? { product, amount_usd: usdInCents(amount) } : [],
    ),
  };
}

/** The discounts and own prices that were in force for some of the spend. */
function pricesBehind({ book }: Ledger, entries: Entry[], { from = "", to = "9" }: Query) {
  const inForce = <Dated extends { from?: string }>(all: Dated[]) =>
    all.filter((one, index) => (one.from ?? "") <= to && (all[index + 1]?.from ?? "9") > from);
  const used = new Set(
    entries.map(({ kind }) => book.canonical(kind.model && kind.fast ? fastIdOf(kind.model) : kind.model)),
  );
  const own = [...groupBy(book.ownPrices, ({ model }) => book.canonical(model) as string)];
  return {
    discounts: inForce(book.discounts).map((one) => ({ percent: one.percent, from: one.from ?? null })),
    own_prices: own.flatMap(([model, prices]) => (used.has(model) && inForce(prices).length > 0 ? model : [])),
  };
}

/** The spend that a statement charges, and that which stands apart. A cloud's does only beside Anthropic's bill. */
async function loadCharged(ledger: Ledger, query: Query, isBilled: boolean, grain?: "day") {
  const payers = await loadPayers(ledger);
  const spend = await loadSpend(ledger, query, { by: [...new Set(["team", ...payers.by])], grain });
  const byPayer = groupBy(spend.entries, (entry) => {
    const payer = payers.paidBy(entry);
    return payer === "cloud" && !isBilled ? undefined : payer;
  });
  return { spend, charged: byPayer.get(undefined) ?? ([] as Entry[]), byPayer };
}

export async function loadFigures(ledger: Ledger, asked: Query) {
  const { from, to } = asked;
  const isWhole = from && to && asked.filter.length === 0 && !ledger.isLimited;
  const billed = isWhole ? await loadBilled(ledger, from, to) : [];
  const billedDays = new Set(billed.map(({ day }) => day)).size;
  const isBilled = Boolean(isWhole && billedDays > 0 && billedDays === firstDaysIn(from, to, "day").length);
  const query = isBilled ? { ...asked, tz: "UTC" } : asked;
  const { spend, charged, byPayer } = await loadCharged(ledger, query, isBilled);
  const undatedFilter = [...query.filter.filter((one) => !isOfTime(one)), { name: "day", value: null }];
  const undated = await loadSpend(ledger, { tz: query.tz, filter: undatedFilter }, { by: ["team"] });

  const byTeam = (entries: Entry[]) =>
    tallyBy(entries, (entry) => [entry.by.team ?? null]).map(({ key: [team], items }) => ({ team, items }));
  const groups = byTeam(charged);
  const unassigned = groups.find(({ team }) => team === null) ?? { team: null, items: [] };
  const ordered = [...groups.filter((group) => group !== unassigned), unassigned];
  const amounts = inCents(ordered.map(({ items }) => tally(items).cost ?? 0n));
  const { filter: _, ...period } = scopeOf(query);
  const lines = ordered.map(({ team, items }, index) => ({
    ...period,
    ...lineOf(team, items, amounts[index] as Money, undated.entries),
  }));
  const apartFor = (paid_by: PaidBy) =>
    byTeam(byPayer.get(paid_by) ?? []).map(({ team, items }) => ({
      paid_by,
      team,
      cost_usd: usdOrNull(tally(items).cost),
    }));
  return {
    ...period,
    amount_usd: usdInCents(sumMoney(amounts, (amount) => amount)),
    /** `billed_usd` is what was charged for the API and Claude Code, and `invoice_usd` that with the other products. */
    ...(isBilled
      ? await tieToBill(ledger, query, billed, lines)
      : { billed_usd: null, invoice_usd: null, unlogged: [], other_products: [] }),
    /** How many of the period's days the stored bill covers. Null where only a part of the spend is shown. */
    billed_days: isWhole ? billedDays : null,
    /** How many workspaces the bill has, where it is made of their files and so could lack others. */
    billed_workspaces:
      billed.length === 0 || billed.some(coversAll) ? null : new Set(billed.map((row) => row.workspace)).size,
    /** Logged, and not in the amount. */
    apart: [...apartFor("subscription"), ...apartFor("cloud")],
    prices: pricesBehind(ledger, charged, query),
    total: totalOf(spend),
    undated: {
      responses: undated.responses,
      cost_usd: undated.entries.length > 0 ? usdOrNull(tally(undated.entries).cost) : "0",
    },
    lines,
  };
}

export type StatementFigures = Awaited<ReturnType<typeof loadFigures>>;

/** The exact charged spend of each team on each day. */
export async function loadDays(ledger: Ledger, query: Query, isBilled: boolean) {
  const { charged } = await loadCharged(ledger, query, isBilled, "day");
  return tallyBy(charged, (entry) => [entry.day as string, entry.by.team ?? null]).map(({ key: [day, team], sum }) => ({
    ...{ day, team },
    cost_usd: usd(sum.cost ?? 0n),
  }));
}
