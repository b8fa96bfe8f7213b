import { billedModelId } from "@/lib/admin/bill/charges";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent } from "@/lib/format";
import { day } from "@/lib/options";
import { dataOptions } from "@/lib/query/query";
import { type Entry, loadSpend } from "@/lib/query/spend";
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

function reasonsFor(entries: Entry[], difference: Money, hasModel: boolean): string[] {
  const sum = tally(entries);
  const unfinished = sumOf(entries, (entry) => entry.unfinished);
  if (!hasModel) return ["Not billed by model: web searches, code execution or runtime"];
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
    const billed = await settings.listBilled(from, to);
    const days = new Set(billed.map((row) => row.day));
    const query = { from: billed[0]?.day, to: billed.at(-1)?.day, tz: "UTC", filter: [] };
    const { entries } = await loadSpend({ ...ledger, book: book.atListPrices() }, query, {
      grain: "day",
      by: ["source"],
    });
    const parts: Cell[] = [
      ...billed.map((row) => ({ day: row.day, model: row.model, billed: parseUsd(row.list_usd ?? "0"), entries: [] })),
      ...entries
        .filter((entry) => days.has(entry.day ?? ""))
        .map((entry) => ({
          day: entry.day as string,
          model: billedModelId(entry.kind.model ?? "unknown"),
          billed: 0n,
          entries: [entry],
        })),
    ].sort((a, b) => ascending(a.day, b.day) || ascending(a.model, b.model));
    const groups = (keyOf: (cell: Cell) => string) => [...groupBy(parts, keyOf).values()];
    const total = figuresOf(parts);
    const isChargeKnown = billed.every((row) => row.charged_usd !== null);
    return {
      from: query.from ?? null,
      to: query.to ?? null,
      tz: "UTC",
      verdict: billed.length
        ? `The logs show ${dollars(total.logged_usd)} of the ${dollars(total.billed_usd)} billed at list price${total.coverage === null ? "" : `, which is ${percent(total.coverage)}`}.`
        : "No bill is stored for these days.",
      total: {
        ...total,
        charged_usd: isChargeKnown ? usd(sumMoney(billed, (row) => parseUsd(row.charged_usd as string))) : null,
        days: days.size,
      },
      by_model: groups((cell) => cell.model)
        .map(rowOf)
        .sort((a, b) => Number(b.billed_usd) - Number(a.billed_usd)),
      by_day: groups((cell) => cell.day).map((cells) => ({ day: cells[0].day, ...figuresOf(cells) })),
      rows: groups((cell) => `${cell.day} ${cell.model}`).map((cells) => ({ day: cells[0].day, ...rowOf(cells) })),
    };
  },
});
