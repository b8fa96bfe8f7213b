import { prepareConversation, type Row } from "@/lib/analysis/simulate/conversation";
import { LIMITS_TRIED } from "@/lib/analysis/simulate/limit-sums";
import { type Counted, Traffic } from "@/lib/analysis/simulate/traffic";
import { LedgerError } from "@/lib/errors";
import type { Ledger } from "@/lib/query/ledger";
import { type Query, scopeOf } from "@/lib/query/query";
import { selectionOf, selects } from "@/lib/query/selection";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

/** Chains, turns and budgets are built on whole conversations; the query then chooses which rows are counted. */
export async function replay(ledger: Ledger, query: Query, visit: (counted: Counted) => void, only?: "advised") {
  const selection = await selectionOf(ledger, query);
  const counts = (row: Row) => selects(selection, row);
  for await (const stored of ledger.usage.scan(selection, only)) {
    const conversation = prepareConversation(stored, ledger.book);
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
    ledger.teamRules,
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

async function foldTraffic(ledger: Ledger, query: Query, maxUsesTried: number[]) {
  const traffic = new Traffic(ledger.book, maxUsesTried);
  await replay(ledger, query, (counted) => traffic.add(counted), "advised");
  return traffic;
}

/** The pages leave out "claude-", and people type what they see. */
export function pricedModel(book: PriceBook, name: string): string {
  const priced = [name, `claude-${name}`].find((id) => book.priceOf(id, null));
  if (!priced) throw new LedgerError("refused", `${name} has no price. Add one under Settings.`);
  return book.canonical(priced) as string;
}
