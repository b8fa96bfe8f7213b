import { advisedConversations, loadConversations } from "@/db/conversations";
import { revisionOf } from "@/db/settings";
import type { Store } from "@/db/store";
import type { PriceBook } from "@/lib/pricing/price-book";
import { type Conversation, prepareConversation } from "@/lib/simulate/conversation";
import { type Traffic, trafficOf } from "@/lib/simulate/traffic";
import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf, selects } from "./selection";

const CONVERSATIONS_AT_ONCE = 500;

interface Prepared {
  book: PriceBook;
  revision: string;
  byId: Map<number, { revision: number; conversation: Conversation }>;
}

const preparedByStore = new WeakMap<Store, Prepared>();

/** Keeps conversations ready between questions, and reads again only those that have changed. */
async function preparedConversations({ store, book }: Ledger): Promise<Conversation[]> {
  const revision = await revisionOf(store);
  let prepared = preparedByStore.get(store);
  if (prepared?.book !== book || prepared.revision !== revision) {
    const byId: Prepared["byId"] = new Map(prepared?.book === book ? prepared.byId : []);
    const current = await advisedConversations(store);
    for (const [id, known] of byId) if (current.get(id) !== known.revision) byId.delete(id);
    const missing = [...current.keys()].filter((id) => !byId.has(id));
    for (let first = 0; first < missing.length; first += CONVERSATIONS_AT_ONCE) {
      const ids = missing.slice(first, first + CONVERSATIONS_AT_ONCE);
      for (const [index, stored] of (await loadConversations(store, ids)).entries()) {
        const id = ids[index] as number;
        if (stored)
          byId.set(id, { revision: current.get(id) as number, conversation: prepareConversation(stored, book) });
      }
    }
    prepared = { book, revision, byId };
    preparedByStore.set(store, prepared);
  }
  return Array.from(prepared.byId.values(), ({ conversation }) => conversation);
}

/** Chains, turns and budgets are built on whole conversations; the query then chooses which calls are counted. */
export async function loadTraffic(ledger: Ledger, query: Query): Promise<Traffic> {
  const selection = selectionOf(query, ledger.book);
  return trafficOf(await preparedConversations(ledger), ledger.book, (line) => selects(selection, line));
}
