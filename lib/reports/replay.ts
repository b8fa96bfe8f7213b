import * as z from "zod";
import { findStep } from "@/lib/analysis/recommend/recommend";
import { Basis } from "@/lib/analysis/simulate/basis";
import { pricedCalls } from "@/lib/analysis/simulate/call-group";
import { prepareConversation, type Row } from "@/lib/analysis/simulate/conversation";
import { LIMITS_TRIED } from "@/lib/analysis/simulate/limit-sums";
import { markReplaced } from "@/lib/analysis/simulate/today";
import { type Counted, Traffic } from "@/lib/analysis/simulate/traffic";
import { workloadName } from "@/lib/analysis/simulate/workload";
import { addDays } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { oneOf } from "@/lib/options";
import { datedDays, endOfToday, type Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf, selects, teamOf } from "@/lib/query/selection";
import { usd } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

/** Chains, turns and budgets are built on whole conversations; the query then chooses which rows are counted. */
export async function replay(ledger: Ledger, query: Query, visit: (counted: Counted) => void, only?: "advised") {
  const selection = await selectionOf(ledger, query);
  const counts = (row: Row) => selects(selection, row);
  for await (const stored of ledger.usage.scan(selection, only)) {
    const conversation = prepareConversation(stored, ledger.book, (row) => teamOf(selection, row));
    visit({ conversation, calls: conversation.calls.filter(counts), passes: conversation.passes.filter(counts) });
  }
}

const FOLDS_KEPT = 4;
const foldsByStore = new WeakMap<Ledger["usage"], Map<string, Promise<Traffic>>>();

/** The sums that all simulators and plans answer from. The latest few are kept, so that a control needs no new scan. */
export async function loadTraffic(ledger: Ledger, query: Query, maxUses?: number): Promise<Traffic> {
  const { usage, book } = ledger;
  const tried = [...new Set([...LIMITS_TRIED, maxUses ?? 1])];
  const key = JSON.stringify([
    await usage.revision(),
    book.ownPrices,
    book.discounts,
    endOfToday(query.tz),
    scopeOf(query),
    tried,
  ]);
  const folds = foldsByStore.get(usage) ?? new Map<string, Promise<Traffic>>();
  foldsByStore.set(usage, folds);
  const fold = folds.get(key) ?? foldTraffic(ledger, query, tried);
  folds.delete(key);
  folds.set(key, fold);
  for (const old of [...folds.keys()].slice(0, -FOLDS_KEPT)) folds.delete(old);
  return fold.catch((error) => {
    folds.delete(key);
    throw error;
  });
}

/** How many of the newest days show what runs today, where the period ends before them. */
const LATEST_DAYS = 7;

async function foldTraffic(ledger: Ledger, query: Query, maxUsesTried: number[]) {
  const [traffic, later] = [new Traffic(ledger.book, maxUsesTried), new Traffic(ledger.book, [])];
  // A record that is dated after today would stretch the days that a month's saving is worked out from.
  const end = query.to ? Number.POSITIVE_INFINITY : endOfToday(query.tz);
  const isPast = ({ time }: Row) => (time ?? 0) < end;
  await replay(ledger, query, ({ conversation, calls, passes }) =>
    traffic.add({ conversation, calls: calls.filter(isPast), passes: passes.filter(isPast) }),
  );
  const lastDay = query.to && (await datedDays(ledger, query.tz))?.to;
  if (query.to && lastDay && lastDay > query.to) {
    const from = [addDays(query.to, 1), addDays(lastDay, 1 - LATEST_DAYS)].sort()[1];
    await replay(ledger, { ...query, from, to: lastDay }, (counted) => later.add(counted));
  }
  markReplaced(traffic.workloads, later.workloads);
  return traffic;
}

export const planOptions = queryOptions.safeExtend({
  recommendation: z
    .string()
    .optional()
    .describe("A recommendation's id, to start from its workload with the free wins that come before it."),
});

/** What every simulator of the advisor takes. */
export const simulatorOptions = planOptions.safeExtend({
  settings: oneOf(["logged", "today"])
    .default("logged")
    .describe("Count all that was logged, or only what ran under today's settings."),
});

/** What a simulator starts from, and the fields of its answer that say so. */
export async function loadBasis(ledger: Ledger, options: z.output<typeof simulatorOptions>, maxUses?: number) {
  const traffic = await loadTraffic(ledger, options, maxUses);
  const { workloads } = traffic;
  const all = new Basis(
    ledger.book,
    workloads.flatMap((workload) => workload.calls),
    workloads.flatMap((workload) => workload.passes),
  );
  const found = options.recommendation ? findStep(traffic, options.recommendation) : undefined;
  if (options.recommendation && !found)
    throw new LedgerError("refused", "No plan for this period and filter has that recommendation any more.");
  const today = all.today();
  const canBeToday = options.settings === "today" && pricedCalls(today.calls).rows > 0;
  const basis = found?.step.basis ?? (canBeToday ? all.only({ calls: today.calls }) : all);
  const fields = {
    ...scopeOf(options),
    replaced_calls: found ? 0 : pricedCalls(all.calls).rows - pricedCalls(basis.calls).rows,
    replaced_usd: usd(found ? 0n : all.callCost() - basis.callCost()),
    recommendation: found
      ? {
          id: options.recommendation as string,
          title: found.step.title,
          workload: workloadName(found.workload),
          days: found.step.span?.days ?? null,
          after_free_wins: Object.keys(basis.tuning).length > 0,
        }
      : null,
  };
  return { traffic, basis, fields, workload: found?.workload };
}

/** The pages leave out "claude-", and people type what they see. */
export function pricedModel(book: PriceBook, name: string): string {
  const priced = [name, `claude-${name}`].find((id) => book.priceOf(id, null));
  if (!priced) throw new LedgerError("refused", `${name} has no price. Add one under Settings.`);
  return book.canonical(priced) as string;
}
