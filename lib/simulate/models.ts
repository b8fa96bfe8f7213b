import { getOrCreate } from "@/lib/collections";
import type { Money } from "@/lib/pricing/money";
import { type PairStatus, pairStatus, tokenizerShift } from "@/lib/pricing/pairs";
import { costOf, type PriceBook } from "@/lib/pricing/price-book";
import type { LineClass, Slice } from "@/lib/usage/line";
import { addTokens, copyTokens, type Tokens } from "@/lib/usage/tokens";
import type { Call, Pass } from "./conversation";
import { loggedCost } from "./traffic";

export interface Swap {
  executor?: string;
  advisor?: string;
}

export interface Repriceable {
  slice: Slice;
  class: LineClass;
  tokens: Tokens;
  time: number | null;
  cost: Money | null;
}

const runsOnExecutor = ({ role }: LineClass) => role === "executor" || role === "compaction";

/** Prices lines as another model's, with their own date and modifiers. Null where that model had no price. */
export function repricer(book: PriceBook) {
  const swapped = new Map<LineClass, Map<string, LineClass>>();
  return (line: Repriceable, model: string, tokens = line.tokens): Money | null => {
    const byModel = getOrCreate(swapped, line.class, () => new Map<string, LineClass>());
    const rates = book.ratesOf(
      getOrCreate(byModel, model, () => ({ ...line.class, model })),
      line.time,
    );
    return rates && costOf(tokens, rates);
  };
}

/** What a swap makes of a response's pair. Undefined where it leaves the response alone. */
export function statusAfter(slice: Slice, swap: Swap, book: PriceBook): PairStatus | undefined {
  const advisor = slice.advisor && (swap.advisor ?? book.canonical(slice.advisor));
  if (!advisor) return swap.executor ? "valid" : undefined;
  return pairStatus(swap.executor ?? book.canonical(slice.executor), advisor);
}

/** The same tokens on other models. Lines of a pair known to be invalid, and unpriced lines, stay as they are. */
export function swapModels(
  lines: Repriceable[],
  swap: Swap,
  book: PriceBook,
): { saving: Money; crossesTokenizer: boolean } {
  const reprice = repricer(book);
  const outcome = { saving: 0n, crossesTokenizer: false };
  for (const line of lines) {
    const model = line.class.role === "advisor" ? swap.advisor : runsOnExecutor(line.class) ? swap.executor : undefined;
    if (!model || line.cost === null || statusAfter(line.slice, swap, book) === "invalid") continue;
    outcome.saving += line.cost - (reprice(line, model) ?? line.cost);
    outcome.crossesTokenizer ||= tokenizerShift(book.canonical(line.class.model), model) !== 0;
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
    if (!firstCall || pass.cost === null || !runsOnExecutor(pass.class)) continue;
    const own = book.canonical(pass.slice.advisor);
    const model = (otherAdvisor ?? (book.priceOf(own, pass.time) ? own : firstCall.model)) as string;
    const tokens = pass.promptAfterAdvice
      ? addTokens(copyTokens(pass.tokens), pass.promptAfterAdvice, -1)
      : pass.tokens;
    outcome.pair += pass.cost;
    outcome.alone += reprice(pass, model, tokens) ?? pass.cost;
    outcome.crossesTokenizer ||= tokenizerShift(book.canonical(pass.class.model), model) !== 0;
  }
  return outcome;
}
