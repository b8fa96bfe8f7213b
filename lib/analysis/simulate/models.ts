import { type PairStatus, pairStatus, tokenizerShift } from "@/lib/usage/pricing/pairs";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { RowKind } from "@/lib/usage/row";
import { type CallGroup, pricedCalls } from "./call-group";
import type { Sums } from "./sums";
import { ratesWith } from "./tariff";
import type { PassGroup } from "./traffic";

export interface Swap {
  executor?: string;
  advisor?: string;
}

export interface Pair {
  executor: string | null;
  advisor: string | null;
}

const runsOnExecutor = ({ role }: RowKind) => role === "executor" || role === "compaction";

const crossesTokenizer = (sums: Sums, model: string) =>
  sums.list().some(({ tariff }) => tariff.rates && tokenizerShift(tariff.model, model) !== 0);

/** What a swap makes of a pair. Undefined where it leaves the pair alone. */
export function statusAfter(pair: Pair, swap: Swap): PairStatus | undefined {
  if (!pair.advisor) return swap.executor ? "valid" : undefined;
  return pairStatus(swap.executor ?? pair.executor, swap.advisor ?? pair.advisor);
}

/** The same tokens on other models. Rows of a pair known to be invalid, and unpriced rows, stay as they are. */
export function swapModels(parts: { pair: Pair; sums: Sums }[], swap: Swap, book: PriceBook) {
  const outcome = { saving: 0n, crossesTokenizer: false };
  for (const { pair, sums } of parts) {
    if (statusAfter(pair, swap) === "invalid") continue;
    const sides = [
      [swap.executor, sums.where(runsOnExecutor)],
      [swap.advisor, sums.where((kind) => kind.role === "advisor")],
    ] as const;
    for (const [model, own] of sides) {
      if (!model) continue;
      outcome.saving += own.cost() - own.cost({ rates: ratesWith(book, { model }) });
      outcome.crossesTokenizer ||= crossesTokenizer(own, model);
    }
  }
  return outcome;
}

/**
 * The baseline that a pair has to beat: in conversations that consulted, the advisor's model does the executor's
 * work, and neither the calls nor the prompts that carried their advice back are paid for.
 */
export function advisorAlone(calls: CallGroup[], passes: PassGroup[], book: PriceBook, otherAdvisor?: string) {
  const outcome = { pair: pricedCalls(calls).cost(), alone: 0n, crossesTokenizer: false };
  for (const { consulted, afterAdvice, others } of passes) {
    if (!consulted) continue;
    const model = otherAdvisor ?? consulted;
    const rates = ratesWith(book, { model });
    const rest = others.where(runsOnExecutor);
    outcome.pair += afterAdvice.cost() + rest.cost();
    outcome.alone += afterAdvice.costWithoutPrompts({ rates }) + rest.cost({ rates });
    outcome.crossesTokenizer ||= crossesTokenizer(rest, model) || crossesTokenizer(afterAdvice, model);
  }
  return outcome;
}
