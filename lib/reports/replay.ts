import { type Conversation, prepareConversation } from "@/lib/analysis/simulate/conversation";
import { type Traffic, trafficOf } from "@/lib/analysis/simulate/traffic";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { selectionOf, selects } from "@/lib/query/selection";

/** Chains, turns and budgets are built on whole conversations; the query then chooses which calls are counted. */
export async function loadTraffic({ usage, book }: Ledger, query: Query): Promise<Traffic> {
  const selection = selectionOf(query, book);
  const conversations: Conversation[] = [];
  for await (const stored of usage.scan(selectionOf({ tz: "UTC", filter: [] }, book), "advised"))
    conversations.push(prepareConversation(stored, book));
  return trafficOf(conversations, book, (row) => selects(selection, row));
}
