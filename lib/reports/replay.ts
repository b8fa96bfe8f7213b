import { type Conversation, prepareConversation } from "@/lib/analysis/simulate/conversation";
import { type Traffic, trafficOf } from "@/lib/analysis/simulate/traffic";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { selectionOf, selects } from "@/lib/query/selection";

/** Chains, turns and budgets are built on whole conversations; the query then chooses which calls are counted. */
export async function loadTraffic(ledger: Ledger, query: Query): Promise<Traffic> {
  const { usage, book } = ledger;
  const selection = await selectionOf(ledger, query);
  const conversations: Conversation[] = [];
  for await (const stored of usage.scan(await selectionOf(ledger, { tz: "UTC", filter: [] }), "advised"))
    conversations.push(prepareConversation(stored, book));
  return trafficOf(conversations, book, (row) => selects(selection, row));
}
