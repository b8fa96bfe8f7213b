import { type Money, times } from "@/lib/usage/pricing/money";
import { type PairStatus, pairStatus, tokenizerShift } from "@/lib/usage/pricing/pairs";
import type { RowKind } from "@/lib/usage/row";
import type { Basis } from "./basis";
import { PUBLISHED } from "./published";
import type { Pricing, Sums } from "./sums";

export interface Swap {
  executor?: string;
  advisor?: string;
  batch?: boolean;
}

export interface Pair {
  executor: string | null;
  advisor: string | null;
}

/** Rows of one pair, and how to price them as they are, on another model, or in a batch. */
export interface SwapPart {
  pair: Pair;
  sums: Sums;
  pricing(model?: string, batch?: boolean): Pricing;
}

const runsOnExecutor = ({ role }: RowKind) => role === "executor" || role === "compaction";

/** A cost before and after a move to other models. The least saving allows for a model that counts more tokens. */
class Move {
  before = 0n;
  after = 0n;
  crossesTokenizer = false;
  private allowance = 0n;

  add(sums: Sums, model: string | undefined, before: Money, costAfter: (some: Sums) => Money) {
    const shifting = (matches: (shift: number) => boolean) =>
      sums.priced().where((_, tariff) => model && matches(tokenizerShift(tariff.model, model)));
    const countedUp = costAfter(shifting((shift) => shift > 0));
    this.before += before;
    this.after += costAfter(sums);
    this.allowance += times(countedUp, PUBLISHED.newTokenizerFactor) - countedUp;
    this.crossesTokenizer ||= shifting((shift) => shift !== 0).rows > 0;
  }

  get most(): Money {
    return this.before - this.after;
  }

  get least(): Money {
    return this.most - this.allowance;
  }
}

/** What a swap makes of a pair. Undefined where it leaves the pair alone. */
export function statusAfter(pair: Pair, swap: Swap): PairStatus | undefined {
  if (!swap.executor && !swap.advisor) return undefined;
  if (!pair.advisor) return swap.executor ? "valid" : undefined;
  return pairStatus(swap.executor ?? pair.executor, swap.advisor ?? pair.advisor);
}

export function partsOf(basis: Basis): SwapPart[] {
  const tuned = (batch?: boolean) => (batch ? basis.with({ batch }) : basis);
  return [
    ...basis.calls.map(
      (group): SwapPart => ({
        pair: group.workload,
        sums: group.sums,
        pricing: (model, batch) => tuned(batch).callPricing(model),
      }),
    ),
    ...basis.passes.map(
      (group): SwapPart => ({
        pair: group.workload,
        sums: group.sums,
        pricing: (model, batch) => tuned(batch).passPricing(group, model),
      }),
    ),
  ];
}

/** The same tokens on other models. Rows of a pair known to be invalid, and unpriced rows, stay as they are. */
export function swapModels(parts: SwapPart[], swap: Swap): Move {
  const move = new Move();
  for (const { pair, sums, pricing } of parts) {
    const { executor, advisor, batch }: Swap = statusAfter(pair, swap) === "invalid" ? {} : swap;
    const sides = [
      [executor, sums.where(runsOnExecutor)],
      [advisor, sums.where((kind) => kind.role === "advisor")],
      [undefined, sums.where((kind) => kind.role !== "advisor" && !runsOnExecutor(kind))],
    ] as const;
    for (const [model, own] of sides)
      move.add(own, model, own.cost(pricing()), (some) => some.cost(pricing(model, batch)));
  }
  return move;
}

/**
 * The baseline that a pair has to beat: in conversations that consulted, the advisor's model does the executor's
 * work, and neither the calls nor the prompts that carried their advice back are paid for. To switch for good, the
 * conversations that never consulted have to move as well, which `movesAll` asks for.
 */
export function advisorAlone(basis: Basis, { model: other, movesAll }: { model?: string; movesAll?: boolean } = {}) {
  const move = new Move();
  move.before = basis.callCost();
  for (const group of basis.passes) {
    const own = group.traits.consulted ?? (movesAll ? group.workload.advisor : null);
    if (!own) continue;
    const model = other ?? own;
    const [logged, alone] = [basis.passPricing(group), basis.passPricing(group, model)];
    const rest = group.others.where(runsOnExecutor);
    move.add(rest, model, rest.cost(logged), (some) => some.cost(alone));
    move.add(group.afterAdvice, model, group.afterAdvice.cost(logged), (some) => some.costWithoutPrompts(alone));
  }
  return move;
}
