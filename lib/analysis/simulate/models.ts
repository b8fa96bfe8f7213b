import { getOrCreate } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { type PairStatus, pairStatus, tokenizerShift } from "@/lib/usage/pricing/pairs";
import { costOf, type PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind } from "@/lib/usage/row";
import { addTokens, copyTokens, type Tokens } from "@/lib/usage/tokens";
import type { Call, Pass } from "./conversation";
import { loggedCost } from "./traffic";

export interface Swap {
  executor?: string;
  advisor?: string;
}

export interface Repriceable {
  labels: Labels;
  kind: RowKind;
  tokens: Tokens;
  time: number | null;
  cost: Money | null;
}

const runsOnExecutor = ({ role }: RowKind) => role === "executor" || role === "compaction";

/** Prices lines as another model's, with their own date and modifiers. Null where that model had no price. */
export function repricer(book: PriceBook) {
  const swapped = new Map<RowKind, Map<string, RowKind>>();
  return (row: Repriceable, model: string, tokens = row.tokens): Money | null => {
    const byModel = getOrCreate(swapped, row.kind, () => new Map<string, RowKind>());
    const rates = book.ratesOf(
      getOrCreate(byModel, model, () => ({ ...row.kind, model })),
      row.time,
    );
    return rates && costOf(tokens, rates);
  };
}

/** What a swap makes of a response's pair. Undefined where it leaves the response alone. */
export function statusAfter(labels: Labels, swap: Swap, book: PriceBook): PairStatus | undefined {
  const advisor = labels.advisor && (swap.advisor ?? book.canonical(labels.advisor));
  if (!advisor) return swap.executor ? "valid" : undefined;
  return pairStatus(swap.executor ?? book.canonical(labels.executor), advisor);
}

/** The same tokens on other models. Lines of a pair known to be invalid, and unpriced lines, stay as they are. */
export function swapModels(
  rows: Repriceable[],
  swap: Swap,
  book: PriceBook,
): { saving: Money; crossesTokenizer: boolean } {
  const reprice = repricer(book);
  const outcome = { saving: 0n, crossesTokenizer: false };
  for (const row of rows) {
    const model = row.kind.role === "advisor" ? swap.advisor : runsOnExecutor(row.kind) ? swap.executor : undefined;
    if (!model || row.cost === null || statusAfter(row.labels, swap, book) === "invalid") continue;
    outcome.saving += row.cost - (reprice(row, model) ?? row.cost);
    outcome.crossesTokenizer ||= tokenizerShift(book.canonical(row.kind.model), model) !== 0;
  }
  return outcome;
}

const wasConsulted = (call: Call) => call.cost !== null;

/**
 * The baseline that a pair has to beat: in conversations that consulted, the advisor's model does the executor's
 * work, and neither the calls nor the prompts that carried their advice back are paid for.
 */
export function advisorAlone(calls: Call[], passes: Pass[], book: PriceBook, otherAdvisor?: string) {
  const reprice = repricer(book);
  const outcome = { pair: loggedCost(calls), alone: 0n, crossesTokenizer: false };
  for (const pass of passes) {
    const firstCall = pass.conversation.calls.find(wasConsulted);
    if (!firstCall || pass.cost === null || !runsOnExecutor(pass.kind)) continue;
    const own = book.canonical(pass.labels.advisor);
    const model = (otherAdvisor ?? (book.priceOf(own, pass.time) ? own : firstCall.model)) as string;
    const tokens = pass.promptAfterAdvice
      ? addTokens(copyTokens(pass.tokens), pass.promptAfterAdvice, -1)
      : pass.tokens;
    outcome.pair += pass.cost;
    outcome.alone += reprice(pass, model, tokens) ?? pass.cost;
    outcome.crossesTokenizer ||= tokenizerShift(book.canonical(pass.kind.model), model) !== 0;
  }
  return outcome;
}
