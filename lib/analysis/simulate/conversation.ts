import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { costOf, type PriceBook, priceRow, type Rates } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind, UsageRow } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { addTokens, copyTokens, noTokens, promptOf, type Tokens } from "@/lib/usage/tokens";

/** What calls and passes share. */
interface Priced {
  conversation: Conversation;
  labels: Labels;
  kind: RowKind;
  tokens: Tokens;
  /** The response's time, which decides its period and its rates. */
  time: number | null;
  rates: Rates | null;
  cost: Money | null;
}

export interface Call extends Priced {
  responseId: string;
  /** The line's place in its response. */
  position: number;
  model: string | null;
  thread: string | null;
  /** The time of the call's own line where the log has one, else the response's. */
  at: number | null;
  waitMs: number | null;
  /** How many compactions its thread had been through. */
  compactions: number;
  /** Numbers the turns of the conversation. */
  turn: number;
  /** Counts the metered calls of its conversation, and of its turn, from 1. */
  number: number;
  numberInTurn: number;
  /** Which response of its thread made it, from 1. */
  responseNumber: number;
  minCachedPrompt: number;
  /** The metered call before it to the same model in the same thread. */
  previous: Call | undefined;
  chainLength: number;
}

export type PricedCall = Call & { rates: Rates; cost: Money };

/** Every other iteration, summed where nothing that a query can ask tells them apart. */
export interface Pass extends Priced {
  /** The prompts of those that came straight after an advisor call. */
  promptAfterAdvice: Tokens | undefined;
}

/** A whole conversation, ready to replay. */
export interface Conversation {
  name: string;
  known: boolean;
  /** In time order. */
  calls: Call[];
  passes: Pass[];
}

export const isPriced = (call: Call): call is PricedCall => call.cost !== null;

/** Prompts grow as a conversation goes on, so size places what has no time of its own. */
function inTimeOrder<Item>(
  items: Item[],
  timeOf: (item: Item) => number | null,
  sizeOf: (item: Item) => number,
  breakTie: (a: Item, b: Item) => number,
) {
  const sorted = items.toSorted((a, b) => (timeOf(a) ?? 0) - (timeOf(b) ?? 0) || breakTie(a, b));
  const undated = sorted.filter((item) => timeOf(item) === null).reverse();
  const merged: Item[] = [];
  for (const item of sorted.slice(undated.length)) {
    while (undated.length > 0 && sizeOf(undated.at(-1) as Item) < sizeOf(item)) merged.push(undated.pop() as Item);
    merged.push(item);
  }
  return merged.concat(undated.reverse());
}

export function recordsInOrder(records: StoredRecord[]): StoredRecord[] {
  const sizeOf = ({ kind, rows }: StoredRecord) => {
    const sized = rows.find((row) => row.kind.role === "advisor" && !row.kind.tokenless) ?? rows[0];
    return kind === "run" ? Number.MAX_SAFE_INTEGER : sized ? promptOf(sized.tokens) : 0;
  };
  return inTimeOrder(
    records,
    (record) => record.time,
    sizeOf,
    (a, b) => sizeOf(a) - sizeOf(b) || ascending(a.id, b.id),
  );
}

export function prepareConversation({ name, known, records }: StoredConversation, book: PriceBook): Conversation {
  const conversation: Conversation = { name, known, calls: [], passes: [] };
  const threads = new Map<
    string | null,
    { compactions: number; turn: number; meteredInTurn: number; responses: number }
  >();
  let turns = 0;
  let metered = 0;
  for (const record of recordsInOrder(records)) {
    const thread = getOrCreate(threads, record.thread, () => ({
      compactions: 0,
      turn: ++turns,
      meteredInTurn: 0,
      responses: 0,
    }));
    if (record.kind === "compaction") thread.compactions++;
    if (record.kind === "response") thread.responses++;
    for (const [position, row] of record.rows.entries()) {
      if (row.kind.role === "compaction") thread.compactions++;
      if (!row.kind.outcome) {
        addPass(conversation, row, record.rows[position - 1]?.kind.role === "advisor", book);
        continue;
      }
      const { rates, cost } = priceRow(row, book);
      conversation.calls.push({
        conversation,
        labels: row.labels,
        kind: row.kind,
        tokens: row.tokens,
        time: row.time,
        rates,
        cost,
        responseId: record.id,
        position,
        model: book.canonical(row.kind.model),
        thread: record.thread,
        at: row.calledAt ?? row.time,
        waitMs: row.waitMs,
        compactions: thread.compactions,
        turn: thread.turn,
        number: row.kind.tokenless ? 0 : ++metered,
        numberInTurn: row.kind.tokenless ? 0 : ++thread.meteredInTurn,
        responseNumber: thread.responses,
        minCachedPrompt: book.minCachedPrompt(row.kind.model),
        previous: undefined,
        chainLength: 0,
      });
    }
    if (record.kind === "response" && !record.continuesTurn) Object.assign(thread, { turn: ++turns, meteredInTurn: 0 });
  }
  for (const pass of conversation.passes) pass.cost = pass.rates && costOf(pass.tokens, pass.rates);
  linkChains(conversation.calls);
  return conversation;
}

function addPass(conversation: Conversation, row: UsageRow, followsAdvice: boolean, book: PriceBook) {
  const time = row.time && row.time - (row.time % QUARTER_HOUR_MS);
  let pass = conversation.passes
    .slice(-8)
    .find((known) => known.time === time && known.labels === row.labels && known.kind === row.kind);
  if (pass) addTokens(pass.tokens, row.tokens);
  else {
    const rates = book.ratesOf(row.kind, time);
    pass = {
      conversation,
      labels: row.labels,
      kind: row.kind,
      tokens: copyTokens(row.tokens),
      time,
      rates,
      cost: null,
      promptAfterAdvice: undefined,
    };
    conversation.passes.push(pass);
  }
  if (followsAdvice && row.kind.role === "executor") {
    pass.promptAfterAdvice = addTokens(pass.promptAfterAdvice ?? noTokens(), {
      ...row.tokens,
      output: 0,
      searches: 0,
    });
  }
}

function linkChains(calls: Call[]) {
  const sizeOf = (call: Call) => promptOf(call.tokens);
  const metered = calls.filter((call) => !call.kind.tokenless);
  for (const unordered of groupBy(metered, (call) => `${call.model} ${call.thread}`).values()) {
    const chain = inTimeOrder(
      unordered,
      (call) => call.at,
      sizeOf,
      (a, b) => a.compactions - b.compactions || sizeOf(a) - sizeOf(b),
    );
    chain.forEach((call, index) => {
      call.previous = chain[index - 1];
      call.chainLength = chain.length;
    });
  }
}

/** Null where the log cannot tell, as for undated calls and those that share their response's time. */
export function gapBefore({ at, previous }: Pick<Call, "at" | "previous">): number | null {
  return at && previous?.at && at !== previous.at ? at - previous.at : null;
}
