import { billedModelId } from "@/lib/admin/bill/charges";
import { utcDay } from "@/lib/calendar";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent } from "@/lib/format";
import { day } from "@/lib/options";
import { atListPrice, loadBilled, loadPayers } from "@/lib/query/billed";
import type { Entry } from "@/lib/query/entries";
import { dataOptions, filters } from "@/lib/query/query";
import type { Total } from "@/lib/query/spend";
import { gapList, loadSpend, openGaps, totalOf } from "@/lib/query/spend";
import { tally } from "@/lib/query/tally";
import { type Money, parseUsd, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";

/** The Console rounds each of its rows to the cent. */
const ROUNDING = parseUsd("0.05");

interface Cell {
  day: string;
  model: string;
  billed: Money;
  entries: Entry[];
}

/** The bill puts web searches under no model, so their cost is set apart from that of the tokens. */
function cellsOf(entry: Entry): Cell[] {
  const cell = { day: entry.day as string, model: billedModelId(entry.kind.model ?? "unknown"), billed: 0n };
  if (entry.cost === null || !entry.rates || entry.tokens.searches === 0) return [{ ...cell, entries: [entry] }];
  const searches = BigInt(entry.tokens.searches) * entry.rates.searches;
  return [
    { ...cell, entries: [{ ...entry, cost: entry.cost - searches }] },
    { ...cell, model: "", entries: [{ ...entry, cost: searches }] },
  ];
}

/** Totals can agree by chance, so the logs match only where they do on each day and model, and have no gap. */
function verdictOf(cells: Cell[], gaps: Total["gaps"]): string {
  const { logged_usd, billed_usd, coverage } = figuresOf(cells);
  const [logged, billed] = [dollars(logged_usd), dollars(billed_usd)];
  if (logged_usd === null)
    return `${billed} was billed at list price, and nothing in the logs of those days has a price.`;
  const differences = byDayAndModel(cells).map((same) =>
    sumMoney(same, (cell) => cell.billed - (tally(cell.entries).cost ?? 0n)),
  );
  // The bill rounds each row, so a share such as 99.9% would only show that.
  if (logged === billed && differences.every((one) => one <= ROUNDING && -one <= ROUNDING)) {
    return gaps.length > 0
      ? `The known spend matches the ${billed} billed at list price, but the logs also have ${gapList(gaps)}.`
      : `The logs match the ${billed} billed at list price.`;
  }
  const beyond = sumMoney(differences, (one) => (one < 0n ? -one : 0n));
  if (coverage === null || (coverage >= 0.9995 && beyond > 0n))
    return `The logs show ${logged}, which is more than the ${billed} billed at list price.`;
  if (beyond <= ROUNDING)
    return `The logs show ${logged} of the ${billed} billed at list price, which is ${percent(coverage)}.`;
  return `The logs explain ${percent(coverage)} of the ${billed} billed at list price. Another ${dollars(usd(beyond))} of them was not billed on its day and model.`;
}

const byDayAndModel = (cells: Cell[]) => [...groupBy(cells, ({ day, model }) => `${day} ${model}`).values()];

/** Logged spend explains the bill only on its own day and model. */
const explainedIn = (cells: Cell[]) =>
  sumMoney(byDayAndModel(cells), (same) => {
    const [billed, logged] = [
      sumMoney(same, (cell) => cell.billed),
      sumMoney(same, (cell) => tally(cell.entries).cost),
    ];
    return logged < billed ? logged : billed;
  });

function reasonsFor(entries: Entry[], difference: Money, hasModel: boolean): string[] {
  const sum = tally(entries);
  const unfinished = sumOf(entries, (entry) => entry.unfinished);
  if (!hasModel) return difference > ROUNDING ? ["Code execution, runtime, or web searches that were not logged"] : [];
  if (difference < -ROUNDING) {
    const hasClaudeCode = entries.some((entry) => entry.by.source === "claude_code");
    return [
      hasClaudeCode
        ? "Claude Code on a subscription that has not been marked"
        : "The bill lags, or these logs are from another account",
    ];
  }
  const known = [
    sum.unpricedTokens > 0 && `${counted(sum.unpricedTokens, "token")} unpriced`,
    sum.unmetered > 0 && `${counted(sum.unmetered, "advisor call")} unmetered`,
    unfinished > 0 && `${counted(unfinished, "response")} unfinished`,
  ].filter((reason) => reason !== false);
  if (difference <= ROUNDING) return sum.unpricedTokens > 0 ? known : [];
  return sum.unpricedTokens > 0 ? known : [...known, "Traffic that was not logged"];
}

function figuresOf(cells: Cell[]) {
  const billed = sumMoney(cells, (cell) => cell.billed);
  const entries = cells.flatMap((cell) => cell.entries);
  const logged = entries.length ? tally(entries).cost : 0n;
  return {
    billed_usd: usd(billed),
    logged_usd: usdOrNull(logged),
    difference_usd: logged === null ? null : usd(billed - logged),
    coverage: logged === null ? null : shareOf(explainedIn(cells), billed),
  };
}

function rowOf(cells: [Cell, ...Cell[]]) {
  const figures = figuresOf(cells);
  const { model } = cells[0];
  const difference = parseUsd(figures.difference_usd ?? figures.billed_usd);
  return {
    model: model || null,
    ...figures,
    reasons: reasonsFor(
      cells.flatMap((cell) => cell.entries),
      difference,
      model !== "",
    ),
  };
}

export const bill = defineReport({
  summary: "Billed against logged, by UTC day and model, at list price. Only the days that the bill covers count.",
  options: dataOptions.extend({
    from: day.optional().describe("The first UTC day."),
    to: day.optional().describe("The last UTC day, included."),
  }),
  tables: ["rows", "by_model", "by_day"],
  async run(ledger, { from, to }) {
    const { book } = ledger;
    const today = utcDay(Date.now());
    const stored = (await loadBilled(ledger, from, to)).filter(({ product }) => !product);
    const payers = await loadPayers(ledger);
    const billed = stored.filter((row) => to || row.day <= today);
    const ahead = sumMoney(stored, (row) => (row.day > today ? atListPrice(row) : null));
    const days = new Set(billed.map((row) => row.day));
    const query = { from: billed[0]?.day, to: billed.at(-1)?.day, tz: "UTC" };
    const atListPrices = { ...ledger, book: book.atListPrices() };
    const on = (someDays: string[]) => filters.parse(someDays.map((one) => `day=${one}`));
    const logged = await loadSpend(atListPrices, { tz: "UTC", filter: on([...days]) }, { grain: "day", by: payers.by });
    const { gaps } = totalOf(logged);
    const parts: Cell[] = [
      ...billed.map((row) => ({ day: row.day, model: row.model, billed: atListPrice(row), entries: [] })),
      ...logged.entries.filter((entry) => days.size > 0 && !entry.kind.lost && !payers.paidBy(entry)).flatMap(cellsOf),
    ].sort((a, b) => ascending(a.day, b.day) || ascending(a.model, b.model));
    const groups = (keyOf: (cell: Cell) => string) => [...groupBy(parts, keyOf).values()];
    const saysSomething = (cells: Cell[]) => cells.some((cell) => cell.model || cell.billed || cell.entries.length);
    const total = figuresOf(parts);
    const isChargeKnown = billed.every((row) => row.charged_usd !== null);
    return {
      from: query.from ?? null,
      to: query.to ?? null,
      tz: "UTC",
      verdict: billed.length ? verdictOf(parts, openGaps({ gaps })) : "No bill is stored for these days.",
      gaps: [
        ...(billed.length > 0 ? gaps : []),
        ...(ahead > 0n && !to
          ? [
              {
                kind: "future" as const,
                what: `${dollars(usd(ahead))} billed after today`,
                why: "left out here. Check the dates in the cost report.",
                most_usd: "0",
              },
            ]
          : []),
      ],
      total: {
        ...total,
        charged_usd: isChargeKnown ? usd(sumMoney(billed, (row) => parseUsd(row.charged_usd as string))) : null,
        days: days.size,
      },
      /** Whose Claude Code is left out, as paid by a subscription. */
      subscriptions: (await ledger.settings.listSubscriptions()).map(({ dimension, value }) => `${dimension}=${value}`),
      by_model: groups((cell) => cell.model)
        .filter(saysSomething)
        .map(rowOf)
        .sort((a, b) => Number(b.billed_usd) - Number(a.billed_usd)),
      by_day: groups((cell) => cell.day).map((cells) => ({ day: cells[0].day, ...figuresOf(cells) })),
      rows: byDayAndModel(parts)
        .filter(saysSomething)
        .map((cells) => ({ day: cells[0].day, ...rowOf(cells) })),
    };
  },
});
