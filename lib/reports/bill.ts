import { billedModelId } from "@/lib/admin/bill/charges";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent } from "@/lib/format";
import { day } from "@/lib/options";
import { gapsIn } from "@/lib/query/gaps";
import { dataOptions, filters } from "@/lib/query/query";
import type { BilledRow } from "@/lib/query/settings-store";
import { type Entry, loadSpend } from "@/lib/query/spend";
import { tally, totalOf } from "@/lib/query/tally";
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

const listed = (row: BilledRow) => parseUsd(row.list_usd ?? "0");

/** A day's report of the whole organisation overlaps its workspaces' exports, so the fuller of the two counts. */
function withoutOverlap(rows: BilledRow[]): BilledRow[] {
  return [...groupBy(rows, (row) => row.day).values()].flatMap((ofDay) => {
    const whole = ofDay.filter((row) => row.workspace === "");
    const parts = ofDay.filter((row) => row.workspace !== "");
    if (whole.length === 0 || parts.length === 0) return ofDay;
    return sumMoney(whole, listed) > sumMoney(parts, listed) ? whole : parts;
  });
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

/** Where both amounts read the same, a share such as 99.9% would only show the bill's rounding. */
function verdictOf({ logged_usd, billed_usd, coverage }: ReturnType<typeof figuresOf>): string {
  const [logged, billed] = [dollars(logged_usd), dollars(billed_usd)];
  if (logged_usd === null)
    return `${billed} was billed at list price, and nothing in the logs of those days has a price.`;
  if (logged === billed) return `The logs match the ${billed} billed at list price.`;
  if (coverage === null || coverage > 1)
    return `The logs show ${logged}, which is more than the ${billed} billed at list price.`;
  return `The logs show ${logged} of the ${billed} billed at list price, which is ${percent(coverage)}.`;
}

function reasonsFor(entries: Entry[], difference: Money, hasModel: boolean): string[] {
  const sum = tally(entries);
  const unfinished = sumOf(entries, (entry) => entry.unfinished);
  if (!hasModel) return difference > ROUNDING ? ["Code execution, runtime, or web searches that were not logged"] : [];
  if (difference < -ROUNDING) {
    const hasClaudeCode = entries.some((entry) => entry.by.source === "claude_code");
    return [
      hasClaudeCode
        ? "Claude Code on a subscription is not billed by the token"
        : "The bill lags, or these logs are from another account or cloud",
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
    coverage: logged === null ? null : shareOf(logged, billed),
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
    const { settings, book } = ledger;
    const billed = withoutOverlap(await settings.listBilled(from, to));
    const days = new Set(billed.map((row) => row.day));
    const query = { from: billed[0]?.day, to: billed.at(-1)?.day, tz: "UTC" };
    const atListPrices = { ...ledger, book: book.atListPrices() };
    const on = (someDays: string[]) => filters.parse(someDays.map((one) => `day=${one}`));
    // The day "" selects what is undated, which may belong to any of these days.
    const logged = await loadSpend(
      atListPrices,
      { tz: "UTC", filter: on([...days, ""]) },
      { grain: "day", by: ["source"] },
    );
    const undated = tally(logged.entries.filter((entry) => entry.day === null)).cost;
    const parts: Cell[] = [
      ...billed.map((row) => ({ day: row.day, model: row.model, billed: listed(row), entries: [] })),
      ...logged.entries.filter((entry) => entry.day !== null).flatMap(cellsOf),
    ].sort((a, b) => ascending(a.day, b.day) || ascending(a.model, b.model));
    const groups = (keyOf: (cell: Cell) => string) => [...groupBy(parts, keyOf).values()];
    const saysSomething = (cells: Cell[]) => cells.some((cell) => cell.model || cell.billed || cell.entries.length);
    const total = figuresOf(parts);
    const isChargeKnown = billed.every((row) => row.charged_usd !== null);
    return {
      from: query.from ?? null,
      to: query.to ?? null,
      tz: "UTC",
      verdict: billed.length ? verdictOf(total) : "No bill is stored for these days.",
      gaps:
        billed.length === 0
          ? []
          : gapsIn(totalOf(logged)).map(({ kind, what, why }) => ({
              kind,
              what,
              why:
                kind === "undated"
                  ? `${undated === null ? "their cost" : dollars(usd(undated))} is not in the logged figure, and may belong to these days.`
                  : why,
            })),
      total: {
        ...total,
        charged_usd: isChargeKnown ? usd(sumMoney(billed, (row) => parseUsd(row.charged_usd as string))) : null,
        days: days.size,
      },
      by_model: groups((cell) => cell.model)
        .filter(saysSomething)
        .map(rowOf)
        .sort((a, b) => Number(b.billed_usd) - Number(a.billed_usd)),
      by_day: groups((cell) => cell.day).map((cells) => ({ day: cells[0].day, ...figuresOf(cells) })),
      rows: groups((cell) => `${cell.day} ${cell.model}`)
        .filter(saysSomething)
        .map((cells) => ({ day: cells[0].day, ...rowOf(cells) })),
    };
  },
});
