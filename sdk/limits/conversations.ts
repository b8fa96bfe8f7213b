import { LRUCache } from "lru-cache";
import { getOrCreate } from "@/lib/collections";
import type { RequestFacts } from "@/lib/ingest/parts/request";
import { outerCallsMade } from "@/lib/usage/derive/links";
import type { Money } from "@/lib/usage/pricing/money";
import type { LogRecord } from "@/lib/usage/record";

/** A conversation takes one key for its id, or up to three for each response. The longest unused are forgotten. */
const MOST_KEYS = 200_000;
const MOST_THREADS = 1000;

/** What one sender has seen of a conversation's main thread, or of one subagent's. */
interface SeenThread {
  calls: number;
  /** Whether an earlier request of it asked for the advisor. */
  hasAskedForAdvisor?: boolean;
  /** It has lost the advisor to the limit on calls. */
  isWithdrawn?: boolean;
  /** Another process may have withdrawn the advisor from it, so its thinking may not fit its tools. */
  mayHaveStaleThinking?: boolean;
}

/** What one sender has seen of a conversation. */
export class SeenConversation {
  cost: Money = 0n;
  /** False until it has been given an id or a response. */
  isKnown = false;
  /** The advisor of its server-held thread, which the requests that continue it do not name again. */
  advisor: string | undefined;
  /** It began under a budget that had run out, and so never has the advisor. */
  withoutAdvisor: { budget: string; value: string | null } | undefined;
  private readonly threads = new Map<string, SeenThread>();

  /** `name` is what the ledger calls it, once that is known. */
  constructor(public name?: string) {}

  thread(id = "") {
    const thread = getOrCreate(this.threads, id, (): SeenThread => ({ calls: 0 }));
    // One id can serve a whole fleet for months, so its oldest subagents are forgotten.
    if (this.threads.size > MOST_THREADS) this.threads.delete([...this.threads.keys()].find(Boolean) as string);
    return thread;
  }
}

/** Ties requests to conversations: by their id, their server-held thread, or the tool calls in their history. */
export class Conversations {
  private readonly byKey = new LRUCache<string, SeenConversation>({ max: MOST_KEYS });

  named(id: string): SeenConversation {
    const conversation = this.byKey.get(`id ${id}`) ?? new SeenConversation(id);
    this.byKey.set(`id ${id}`, conversation);
    conversation.isKnown = true;
    return conversation;
  }

  /** Only ids from responses that this sender saw are matched, so example calls in a prompt join no conversations. */
  continuedBy({ fields, history }: RequestFacts): SeenConversation {
    const links = [fields.previous_id, history?.last_in_history, history?.first_in_history];
    for (const link of links) {
      const known = link && this.byKey.get(link);
      if (known) return known;
    }
    return new SeenConversation(history?.first_in_history);
  }

  /** Lets the request that follows a response find its conversation. */
  link(conversation: SeenConversation, record: LogRecord, isThread: boolean) {
    const calls = outerCallsMade(record);
    conversation.name ??= isThread ? record.id : calls[0];
    conversation.isKnown = true;
    for (const key of isThread ? [record.id] : calls) this.byKey.set(key, conversation);
  }
}
