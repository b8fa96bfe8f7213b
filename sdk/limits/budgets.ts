// The budgets as a sender last heard of them, less what it has spent since. No request waits for the ledger.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { LRUCache } from "lru-cache";
import { utcDay } from "@/lib/calendar";
import { getOrCreate, groupBy } from "@/lib/collections";
import type { Headroom, HeadroomAnswer, HeadroomQuestion, LimitEvent, RequestLabels } from "@/lib/headroom";
import { couldCount, countsIteration, MOST_AT_ONCE } from "@/lib/headroom";
import { type Money, parseUsd, sumMoney } from "@/lib/usage/pricing/money";

const ASK_EVERY_MS = { busy: 2000, idle: 30_000, soon: 50 };
const BUSY_FOR_MS = 60_000;
const TIMEOUT_MS = 5000;
const MOST_KEPT = 50_000;
/** Keeps a question well under the server's limit on a body. */
const MOST_CHARACTERS = 150_000;

export type AskHeadroom = (question: HeadroomQuestion, signal: AbortSignal) => Promise<HeadroomAnswer>;

/** One response's labels, and the cost of each of its iterations. */
export interface Spent {
  labels: RequestLabels;
  parts: { role: string; model: string | null; cost: Money | null }[];
}

export interface LedgerLine {
  ask: AskHeadroom;
  /** Sends the records that wait. Resolves to whether all that were made before the call are stored. */
  deliver(): Promise<boolean>;
  warn(reason: string): void;
  onWithoutAdvisor(one: HeadroomAnswer["without_advisor"][number]): void;
}

interface Held extends Headroom {
  left: Money;
  resetsAt: number;
}

const costFor = (held: Headroom, { parts }: Spent) =>
  sumMoney(parts, ({ role, model, cost }) => (countsIteration(held, role, model) ? cost : null));

const nameOf = ({ revision, value, period }: Headroom) => JSON.stringify([revision, value, period]);

const keyOf = (dimensions: string[], labels: Record<string, string | null>) =>
  JSON.stringify(dimensions.map((name) => [name, labels[name] ?? null]));

/** The first of some items, as many as one question can carry. */
function fitting<Item>(items: Iterable<Item>): Item[] {
  const some: Item[] = [];
  let characters = 0;
  for (const item of items) {
    characters += JSON.stringify(item).length;
    if (characters > MOST_CHARACTERS || some.length === MOST_AT_ONCE) break;
    some.push(item);
  }
  return some;
}

export class Budgets {
  /** The page on which a budget is raised. */
  raiseAt = "";
  private heard: Pick<HeadroomAnswer, "revisions" | "dimensions" | "cursor"> | undefined;
  /** By name: one for each budget, value and period, however many sets of labels spend it. */
  private readonly held = new LRUCache<string, Held>({ max: MOST_KEPT });
  /** The names of those that apply to some labels. */
  private readonly applying = new LRUCache<string, Set<string>>({ max: MOST_KEPT });
  /** Each distinct list of dimensions that a budget goes by, from which the keys of `applying` are made. */
  private readonly shapes = new Map<string, string[]>();
  /** The labels of recent requests, and those of them that have come since they were last asked about. */
  private readonly recent = new LRUCache<string, RequestLabels>({ max: MOST_KEPT, ttl: BUSY_FOR_MS });
  private readonly due = new LRUCache<string, RequestLabels>({ max: MOST_KEPT });
  private readonly events = new LRUCache<string, LimitEvent>({ max: MOST_KEPT });
  private readonly untold = new Set<LimitEvent>();
  /** What was spent while a question is out, which its answer cannot include. */
  private meanwhile: Spent[] | undefined;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Infinity;
  private asking: Promise<void> | undefined;
  private hasFailed = false;
  private isClosed = false;

  constructor(
    private readonly ledger: LedgerLine,
    private readonly enforce: boolean,
    private readonly usualLabels: RequestLabels,
  ) {
    if (enforce) this.askIn(0);
  }

  /** The budgets that a request with these labels could add to, and that have run out. */
  usedUpFor(labels: RequestLabels): Headroom[] {
    this.askAbout(labels);
    const now = Date.now();
    return this.heldFor(labels).filter(
      (one) => one.left <= 0n && now < one.resetsAt && couldCount(one, labels.executor_model, labels.advisor_model),
    );
  }

  private askAbout(labels: RequestLabels) {
    const dimensions = this.heard?.dimensions ?? Object.keys(labels);
    const key = keyOf(dimensions, labels);
    const own = Object.fromEntries(dimensions.flatMap((name) => (labels[name] ? [[name, labels[name]]] : [])));
    this.askIn(this.recent.has(key) || this.hasFailed ? ASK_EVERY_MS.busy : ASK_EVERY_MS.soon);
    this.recent.set(key, own);
    this.due.set(key, own);
  }

  add(spent: Spent) {
    // A conversation without an id gets its name from its first response.
    if (this.enforce) this.askAbout(spent.labels);
    this.meanwhile?.push(spent);
    for (const one of this.heldFor(spent.labels)) one.left -= costFor(one, spent);
  }

  note(event: Omit<LimitEvent, "id" | "requests" | "last_at">) {
    // While the ledger is away, a flood is counted without its conversations.
    const about = this.untold.size < MOST_KEPT ? event : { ...event, conversation: null, value: null };
    const key = JSON.stringify([about.budget, about.outcome, about.conversation, about.value, utcDay(Date.now())]);
    const noted = this.events.get(key) ?? { ...about, id: randomUUID(), requests: 0, last_at: 0 };
    this.events.set(key, Object.assign(noted, { requests: noted.requests + 1, last_at: Date.now() }));
    this.untold.add(noted);
    this.askIn(noted.requests === 1 && !this.hasFailed ? ASK_EVERY_MS.soon : ASK_EVERY_MS.busy);
  }

  /** Asks at once, after any question that is out. */
  async refresh() {
    await this.asking;
    await this.ask();
  }

  /** One try at telling the ledger of the events that it lacks. */
  async tell() {
    if (this.untold.size > 0) await this.refresh();
  }

  close(timeoutMs = 2 * TIMEOUT_MS) {
    this.isClosed = true;
    clearTimeout(this.timer);
    return Promise.race([this.tell(), once(AbortSignal.timeout(timeoutMs), "abort")]);
  }

  heldFor = (labels: RequestLabels): Held[] => this.namesFor(labels).flatMap((name) => this.held.get(name) ?? []);

  private namesFor(labels: RequestLabels) {
    return [...this.shapes.values()].flatMap((shape) => [...(this.applying.get(keyOf(shape, labels)) ?? [])]);
  }

  private askIn(ms: number) {
    if (this.isClosed || Date.now() + ms >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = Date.now() + ms;
    this.timer = setTimeout(() => {
      this.dueAt = Infinity;
      void this.ask();
    }, ms).unref();
  }

  private ask(): Promise<void> {
    this.asking ??= this.exchange().finally(() => {
      this.asking = this.meanwhile = undefined;
      const isBusy = this.hasFailed || this.untold.size > 0 || !this.recent.keys().next().done;
      const hasRunOut = () => this.held.find(({ left, resetsAt }) => left <= 0n && Date.now() < resetsAt);
      if (this.enforce || isBusy) this.askIn(isBusy || hasRunOut() ? ASK_EVERY_MS.busy : ASK_EVERY_MS.idle);
    });
    return this.asking;
  }

  private async exchange() {
    const meanwhile: Spent[] = [];
    this.meanwhile = meanwhile;
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const timedOut = new Promise<false>((resolve) => signal.addEventListener("abort", () => resolve(false)));
    const isDelivered = this.enforce && (await Promise.race([this.ledger.deliver(), timedOut]));
    const due = fitting(this.due.rentries() as Iterable<[string, RequestLabels]>);
    const labels = fitting(new Set([this.usualLabels, ...due.map(([, own]) => own), ...fitting(this.recent.values())]));
    const told = fitting(this.untold).map((event) => [event, { ...event }] as const);
    for (const [key] of due) this.due.delete(key);
    try {
      const question = { labels, events: told.map(([, sent]) => sent), cursor: this.heard?.cursor ?? 0 };
      const answer = await this.ledger.ask({ ...question, enforce: this.enforce }, AbortSignal.timeout(TIMEOUT_MS));
      for (const [event, sent] of told) if (event.requests === sent.requests) this.untold.delete(event);
      this.take(answer, meanwhile, isDelivered);
      this.hasFailed = false;
    } catch (error) {
      if (!this.hasFailed) this.ledger.warn(`limits go by what was last heard: ${(error as Error).message}`);
      this.hasFailed = true;
    }
  }

  private take(
    { headroom, without_advisor, raise_at, ...heard }: HeadroomAnswer,
    meanwhile: Spent[],
    isDelivered: boolean,
  ) {
    if (heard.revisions.join() !== this.heard?.revisions.join()) {
      for (const [name, one] of [...this.held]) if (!heard.revisions.includes(one.revision)) this.held.delete(name);
      // The recent labels may lack a dimension that a new budget goes by, so they are asked about anew.
      this.recent.clear();
    }
    this.heard = heard;
    this.raiseAt = raise_at;
    for (const one of without_advisor) this.ledger.onWithoutAdvisor(one);
    for (const one of headroom) {
      const shape = getOrCreate(this.shapes, Object.keys(one.when).join(), () => Object.keys(one.when));
      const key = keyOf(shape, one.when);
      this.applying.set(key, (this.applying.get(key) ?? new Set<string>()).add(nameOf(one)));
    }
    const spentSince = meanwhile.flatMap((spent) => this.namesFor(spent.labels).map((name) => ({ name, spent })));
    const since = groupBy(spentSince, ({ name }) => name);
    for (const [name, one] of new Map(headroom.map((each) => [nameOf(each), each]))) {
      const [earlier, resetsAt] = [this.held.get(name), Date.parse(one.resets_at)];
      const left = parseUsd(one.left_usd) - sumMoney(since.get(name) ?? [], ({ spent }) => costFor(one, spent));
      // While records have not reached the ledger, it sees too much left, so the sender keeps its own lower figure.
      const keepsOwn = !isDelivered && earlier?.resetsAt === resetsAt && earlier.left < left;
      this.held.set(name, { ...one, left: keepsOwn ? earlier.left : left, resetsAt });
    }
  }
}
