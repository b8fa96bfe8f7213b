import { ascending, getOrCreate, groupBy } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { costOf, type PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind, UsageRow } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import type { TeamFinder } from "@/lib/usage/teams";
import { type MissedTokens, promptOf, type Tokens } from "@/lib/usage/tokens";
import { cacheUseOf, ExecutorChain, gapBetween, shortfallOf } from "./chains";
import { type RateClass, rateClassFinder } from "./rate-class";
import type { Summable } from "./sums";
import type { Group } from "./traffic";

/** What is known of a thread at some point of its conversation. */
interface Thread {
  name: string | null;
  compactions: number;
  turn: number;
  meteredInTurn: number;
  responses: number;
  chain: ExecutorChain;
  /** The thread's latest pass whose prompt size is known. */
  latest: Pass | undefined;
}

interface Place {
  conversation: Conversation;
  record: StoredRecord;
  step: number;
  thread: Thread;
}

/** What calls and passes share. The fields are only declared, since defining each twice slows a replay. */
export class Row implements Summable {
  declare readonly conversation: Conversation;
  declare readonly record: StoredRecord;
  /** The row's place in the conversation's timeline, from 1. */
  declare readonly step: number;
  declare readonly labels: Labels;
  declare readonly kind: RowKind;
  declare readonly tokens: Tokens;
  declare readonly rateClass: RateClass;
  /** The response's time, which decides its period and its rates. */
  declare readonly time: number | null;
  /** The time of a call's own line where the log has one, else the response's. */
  declare readonly at: number | null;
  declare readonly thread: string | null;
  /** How many compactions its thread had been through. */
  declare readonly compactions: number;
  declare cacheable: number;
  declare read5m: number;
  declare read1h: number;
  declare broken: Summable["broken"];
  /** The group that sums this row, set only during `Traffic.add`. Undefined for a row that the query does not count. */
  declare group: Group | undefined;

  constructor({ conversation, record, step, thread }: Place, row: UsageRow, rateClass: RateClass) {
    this.conversation = conversation;
    this.record = record;
    this.step = step;
    this.labels = row.labels;
    this.kind = row.kind;
    this.tokens = row.tokens;
    this.rateClass = rateClass;
    this.time = row.time;
    this.at = row.calledAt ?? row.time;
    this.thread = thread.name;
    this.compactions = thread.compactions;
    this.cacheable = 0;
    this.read5m = 0;
    this.read1h = 0;
    this.broken = undefined;
    this.group = undefined;
  }

  /** For showing one conversation. A replay prices sums instead, which is far quicker. */
  get cost(): Money | null {
    return this.rateClass.rates && costOf(this.tokens, this.rateClass.rates);
  }
}

export class Call extends Row {
  /** The executor pass whose prompt the advisor read, where that is known. */
  pass: Pass | undefined;
  waitMs: number | null = null;
  /** Numbers the turns of the conversation. */
  turn = 0;
  /** Counts the metered calls of its turn, from 1. */
  numberInTurn = 0;
  /** Which response of its thread made it, from 1. */
  responseNumber = 0;
  /** The previous metered call to the same model in the same thread. */
  previous: Call | undefined;
  numberInChain = 0;
  chainLength = 0;
}

/** Every row that is no advisor call. */
export class Pass extends Row {
  readonly chain: ExecutorChain;
  readonly missed: MissedTokens | undefined;
  followsAdvice = false;
  /** True if this pass could have read what the pass before it left in the cache. */
  isChained = false;
  predicted = 0;
  /** True if the TTL rule predicted this pass's cache hit or miss correctly. */
  wasPredicted = false;
  /** How many metered calls its conversation had made before its response. */
  callsBefore = 0;
  /** The tokens in this pass's prompt, and in the first prompt of its thread. Both are 0 where this one is unknown. */
  prompt = 0;
  start = 0;
  /** The previous and the next pass of the thread, skipping those whose prompt size is unknown. */
  before: Pass | undefined;
  after: Pass | undefined;
  /** The metered advisor calls between this pass and `after`. */
  advice: Call[] | undefined;

  constructor(place: Place, row: UsageRow, rateClass: RateClass) {
    super(place, row, rateClass);
    const { thread } = place;
    this.chain = thread.chain;
    this.missed = row.missed;
    if (rateClass.isOnePrompt) this.prompt = promptOf(row.tokens);
    if (this.prompt === 0) return;
    this.before = thread.latest;
    this.start = this.before?.start ?? this.prompt;
    if (this.before) this.before.after = this;
    thread.latest = this;
  }
}

/** A whole conversation, ready to replay. */
export interface Conversation {
  name: string;
  known: boolean;
  /** True if the conversation is a single response that did not stop for a tool or pause its turn. */
  isLoneRequest: boolean;
  /** A row's team, by the rules in force. */
  teamOf: TeamFinder;
  /** In time order, as are the passes. */
  calls: Call[];
  passes: Pass[];
  /** The first pass of each thread whose prompts are known. */
  openings: Pass[];
}

export const isPriced = (row: Row) => row.rateClass.rates !== null;

/** A prompt under half the one before has been compacted, whether or not the log says so. */
export const followsCompaction = ({ before, prompt, compactions }: Pass) =>
  before !== undefined && (before.compactions !== compactions || 2 * prompt < before.prompt);

export const gapBefore = (call: Call) => gapBetween(call.previous, call);

/** Prompts grow as a conversation goes on, so size places what has no time of its own. */
function inTimeOrder<Item>(
  items: Item[],
  timeOf: (item: Item) => number | null,
  sizeOf: (item: Item) => number,
  breakTie: (a: Item, b: Item) => number,
) {
  const isLater = (item: Item, index: number) =>
    index === 0 || (timeOf(items[index - 1] as Item) ?? Infinity) < (timeOf(item) ?? 0);
  if (items.every(isLater)) return items;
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

export function prepareConversation(
  { name, known, records }: StoredConversation,
  book: PriceBook,
  teamOf: TeamFinder,
): Conversation {
  const isLoneRequest = records.length === 1 && records[0]?.kind === "response" && !records[0].continuesTurn;
  const conversation: Conversation = { name, known, isLoneRequest, teamOf, calls: [], passes: [], openings: [] };
  const rateClassOf = rateClassFinder(book);
  const threads = new Map<string | null, Thread>();
  let [turns, metered, step] = [0, 0, 0];
  let thread: Thread | undefined;
  for (const record of recordsInOrder(records)) {
    if (thread?.name !== record.thread)
      thread = getOrCreate(threads, record.thread, () => ({
        name: record.thread,
        compactions: 0,
        turn: ++turns,
        meteredInTurn: 0,
        responses: 0,
        chain: new ExecutorChain(),
        latest: undefined,
      }));
    if (record.kind === "compaction") {
      thread.compactions++;
      step++;
    }
    if (record.kind === "response") thread.responses++;
    let followsAdvice = false;
    const callsBefore = metered;
    for (const row of record.rows) {
      const place = { conversation, record, step: ++step, thread };
      const rateClass = rateClassOf(row.kind, row.time);
      if (rateClass.role === "compaction") thread.compactions++;
      if (rateClass.isCall) {
        const call = new Call(place, row, rateClass);
        if (thread.latest && !row.kind.tokenless && !row.kind.summed) {
          call.pass = thread.latest;
          call.pass.advice = [...(call.pass.advice ?? []), call];
        }
        call.waitMs = row.waitMs;
        call.turn = thread.turn;
        call.numberInTurn = row.kind.tokenless ? 0 : ++thread.meteredInTurn;
        if (!row.kind.tokenless) metered++;
        call.responseNumber = thread.responses;
        conversation.calls.push(call);
      } else {
        const pass = new Pass(place, row, rateClass);
        if (pass.prompt > 0 && !pass.before) conversation.openings.push(pass);
        pass.followsAdvice = followsAdvice && rateClass.role === "executor";
        pass.callsBefore = callsBefore;
        thread.chain.add(pass);
        conversation.passes.push(pass);
      }
      followsAdvice = rateClass.role === "advisor";
    }
    if (record.kind === "response" && !record.continuesTurn) {
      thread.turn = ++turns;
      thread.meteredInTurn = 0;
    }
  }
  if (conversation.calls.length > 0) linkChains(conversation.calls);
  return conversation;
}

function linkChains(calls: Call[]) {
  const sizeOf = (call: Call) => promptOf(call.tokens);
  const metered = calls.filter((call) => !call.kind.tokenless);
  for (const ofThread of groupBy(metered, (call) => call.thread).values()) {
    for (const unordered of groupBy(ofThread, (call) => call.rateClass.model).values()) {
      const chain = inTimeOrder(
        unordered,
        (call) => call.at,
        sizeOf,
        (a, b) => a.compactions - b.compactions || sizeOf(a) - sizeOf(b),
      );
      let previous: Call | undefined;
      for (const call of chain) {
        call.previous = previous;
        call.numberInChain = (previous?.numberInChain ?? 0) + 1;
        call.chainLength = chain.length;
        Object.assign(call, cacheUseOf(call, previous, call.rateClass.minCachedPrompt));
        call.broken = shortfallOf(call, call);
        previous = call;
      }
    }
  }
}
