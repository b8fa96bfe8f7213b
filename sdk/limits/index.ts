// The limits that the middleware and the proxy share.

import { dollars, filterName } from "@/lib/format";
import type { Headroom, LimitOutcome, RequestLabels } from "@/lib/headroom";
import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { halvesIn } from "@/lib/usage/derive/advisor-calls";
import { responseRows } from "@/lib/usage/derive/rows";
import { tagNamed } from "@/lib/usage/dimensions";
import { type Money, parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { PriceBook, priceRow } from "@/lib/usage/pricing/price-book";
import type { LogRecord } from "@/lib/usage/record";
import type { Destination } from "../destinations";
import type { LedgerOptions } from "../index";
import { type Caller, readLabels } from "../labels";
import type { Exchange, Recorder } from "../recorder";
import { Budgets, type LedgerLine } from "./budgets";
import { Conversations, type SeenConversation } from "./conversations";
import {
  type AdvisorUse,
  advisorUseIn,
  canDropThinking,
  canWithdraw,
  type Edit,
  edited,
  isThinkingOffByDefault,
} from "./withdraw";

export { type Edit, withBeta } from "./withdraw";

type LimitOptions = Pick<LedgerOptions, "maxAdvisorCalls" | "maxConversationUsd" | "enforce"> &
  Caller & { sender: string };

/** The answer to give in place of the API's. Every client that was tried stops at this status, and shows the message. */
export interface Stop {
  status: 402;
  headers: Record<string, string>;
  body: string;
}

/** With neither, the request passes as it is. */
export interface Decision {
  refusal?: Stop;
  edit?: Edit;
}

const refusalOf = (reason: string): Stop => ({
  status: 402,
  headers: { "content-type": "application/json", "x-should-retry": "false" },
  body: JSON.stringify({
    type: "error",
    error: { type: "billing_error", message: `Advisor Ledger stopped this request. ${reason}` },
  }),
});

const LIST_PRICES = new PriceBook([], []);

function labelsOf(
  { source, thread, user, tags }: Partial<LogRecord>,
  more: Record<string, string | null | undefined> = {},
) {
  const own = { source: source ?? "api", agent: thread ? "subagent" : "main", user, ...more };
  const all = [...Object.entries(own), ...Object.entries(tags ?? {}).map(([key, value]) => [tagNamed(key), value])];
  return Object.fromEntries(all.filter(([, value]) => value)) as RequestLabels;
}

/** One request on its way through the limits. */
interface Case {
  exchange: Exchange;
  request: JsonObject;
  use: AdvisorUse;
  conversation: SeenConversation;
  labels: RequestLabels;
  isFirst: boolean;
}

export class Limits {
  readonly counts: Record<LimitOutcome, number> = { stopped: 0, withdrawn: 0, not_held: 0, untied: 0, unpriced: 0 };
  private readonly conversations = new Conversations();
  private readonly budgets: Budgets | undefined;
  private readonly maxCost: Money | undefined;

  /** Undefined where no limit is set. It throws for options that could not hold. */
  static of(options: LimitOptions, destination: Destination, recorder: Recorder) {
    const { maxAdvisorCalls: calls, maxConversationUsd: cost, enforce } = options;
    if (calls !== undefined && !(Number.isInteger(calls) && calls > 0))
      throw new TypeError("maxAdvisorCalls must be a whole number above 0.");
    if (cost !== undefined && !(Number(cost) > 0 && Number(cost) <= 1e9))
      throw new TypeError("maxConversationUsd must be an amount above 0.");
    if (enforce && !destination.askHeadroom)
      throw new TypeError("enforce needs a server, since a file has no budgets.");
    return calls || cost || enforce ? new Limits(options, destination, recorder) : undefined;
  }

  private constructor(
    private readonly options: LimitOptions,
    { askHeadroom: ask }: Destination,
    private readonly recorder: Recorder,
  ) {
    const { maxConversationUsd, enforce = false } = options;
    this.maxCost = maxConversationUsd ? parseUsd(Number(maxConversationUsd).toFixed(9)) : undefined;
    const ledger: LedgerLine | undefined = ask && {
      ask,
      deliver: () => recorder.deliver(),
      warn: (reason: string) => recorder.dropOther(0, reason),
      onWithoutAdvisor: ({ conversation, ...by }) => {
        this.conversations.named(conversation).withoutAdvisor ??= by;
      },
    };
    this.budgets = ledger && new Budgets(ledger, enforce, labelsOf(readLabels(options, () => {})));
  }

  /** Also gives the exchange what its record needs. It never throws: a request that cannot be judged passes. */
  decide(exchange: Exchange, text: string): Decision {
    try {
      const request = parseJson(text);
      if (!isObject(request)) throw new TypeError();
      this.recorder.takeRequest(exchange, request);
      return this.judge(this.caseOf(exchange, request), text);
    } catch {
      this.counts.not_held++;
      this.budgets?.note({ outcome: "not_held", conversation: null, budget: null, value: null });
      return {};
    }
  }

  /** Asks for the budgets now. */
  refresh = async () => this.budgets?.refresh();

  tell = async () => this.budgets?.tell();

  close = async (timeoutMs?: number) => this.budgets?.close(timeoutMs);

  private caseOf(exchange: Exchange, request: JsonObject): Case {
    const { labels: given, facts } = exchange;
    const use = advisorUseIn(request);
    const conversation = given.conversation
      ? this.conversations.named(given.conversation)
      : this.conversations.continuedBy(facts);
    const { previous_id } = facts.fields;
    if (request.thread && !previous_id) conversation.advisor = use.model;
    const labels = labelsOf(given, {
      conversation: conversation.name,
      executor_model: LIST_PRICES.canonical(facts.model),
      advisor_model: LIST_PRICES.canonical(previous_id ? conversation.advisor : use.model),
      effort: facts.fields.effort,
    });
    const isFirst = !use.hasHistory && !previous_id && !given.thread;
    return { exchange, request, use, conversation, labels, isFirst };
  }

  private judge(one: Case, text: string): Decision {
    const { exchange, request, use, conversation, labels, isFirst } = one;
    const { maxAdvisorCalls, enforce } = this.options;
    const thread = conversation.thread(exchange.labels.thread);
    // An app can trim its history or keep only its text, but not where it sends thinking back, which is bound to all of it.
    const calls = use.hasThinking && use.calls > 0 ? use.calls : Math.max(use.calls, thread.calls);
    const isOver = calls >= (maxAdvisorCalls ?? Infinity) || thread.isWithdrawn;
    const canLoseAdvisor = () => canWithdraw(request, use, Boolean(conversation.withoutAdvisor));
    // A request that will go without the advisor can add nothing to a budget on the advisor's spend.
    if ((conversation.withoutAdvisor || isOver) && canLoseAdvisor()) delete labels.advisor_model;
    const usedUp = (enforce && this.budgets?.usedUpFor(labels)) || [];
    const refusal = this.refuse(one, usedUp);
    if (refusal) return { refusal };

    exchange.onAbandoned = () => this.noteUnpriced(one);
    exchange.onRecord = (record) => this.count(one, record);
    if (enforce) exchange.labels.enforced = exchange.labels.conversation ? "with_id" : "without_id";
    const hidesCalls = maxAdvisorCalls && use.isOffered && use.calls === 0 && !conversation.name;
    if ((this.maxCost || hidesCalls) && !isFirst && !conversation.isKnown) this.note(one, "untied");
    const isNew = !thread.hasAskedForAdvisor;
    thread.hasAskedForAdvisor ||= use.isOffered;
    if (!use.isOffered && !request.thread) return {};

    const budget = isNew && isFirst && use.isOffered && usedUp.find(({ action }) => action === "no-advisor");
    if (budget && exchange.labels.conversation)
      conversation.withoutAdvisor ??= { budget: budget.budget, value: budget.value };
    else if (budget) this.note(one, "untied", budget);
    const { withoutAdvisor } = conversation;
    const mustGo = Boolean(withoutAdvisor || isOver);
    const withdraws = mustGo && canLoseAdvisor();
    if (mustGo) this.note(one, withdraws ? "withdrawn" : "not_held", withoutAdvisor);
    if (withdraws) {
      thread.isWithdrawn = isOver;
      Object.assign(exchange.facts.fields, { advisor_model: undefined, advisor_options: undefined });
    }
    // A history that shows no call may have begun without the tool, in a process whose memory this one lacks.
    if (isNew && use.hasThinking && use.calls === 0 && exchange.labels.conversation && (enforce || maxAdvisorCalls))
      thread.mayHaveStaleThinking = true;
    const isStale = use.hasThinking && (withdraws || Boolean(thread.mayHaveStaleThinking));
    const dropsThinking =
      isStale && canDropThinking(request) && !isThinkingOffByDefault(request, labels.executor_model);
    return (withdraws && use.isOffered) || dropsThinking ? { edit: edited(text, { withdraws, dropsThinking }) } : {};
  }

  private refuse(one: Case, usedUp: Headroom[]): Stop | undefined {
    const [budget] = usedUp
      .filter(({ action }) => action === "stop")
      .sort((a, b) => b.resets_at.localeCompare(a.resets_at));
    if (budget) {
      this.note(one, "stopped", budget);
      const whose = budget.value ? ` for ${filterName(budget.value)}` : "";
      const resets = `${budget.resets_at.slice(0, 10)} at ${budget.resets_at.slice(11, 16)} UTC`;
      return refusalOf(
        `The budget "${budget.budget}" has used its ${dollars(budget.limit_usd)} a ${budget.period}${whose}. It resets on ${resets}. An admin can raise it at ${this.budgets?.raiseAt}`,
      );
    }
    if (!this.maxCost || one.conversation.cost < this.maxCost) return undefined;
    this.note(one, "stopped");
    return refusalOf(
      `Its conversation has cost ${dollars(usd(one.conversation.cost))}, and the limit for one is ${dollars(usd(this.maxCost))}. That never resets: start a new conversation, or raise --max-conversation-usd (maxConversationUsd) of the sender "${this.options.sender}".`,
    );
  }

  private count(one: Case, record: LogRecord) {
    const { conversation, labels, request, exchange } = one;
    const merged = { record, copies: [], defaults: {}, time: exchange.time, timeSource: null };
    const rows = responseRows(merged, halvesIn([record]));
    const parts = rows
      .filter(({ kind }) => !kind.tokenless)
      .map((row) => ({
        role: row.kind.role,
        model: LIST_PRICES.canonical(row.kind.model),
        cost: priceRow(row, LIST_PRICES).cost,
      }));
    conversation.cost += sumMoney(parts, ({ cost }) => cost);
    const calls = rows.filter(({ kind }) => kind.outcome && !["failed", "unanswered"].includes(kind.outcome));
    conversation.thread(exchange.labels.thread).calls += calls.length;
    // A sender that meets a server-held thread halfway learns of its advisor from a response.
    if (request.thread) conversation.advisor ??= calls[0]?.kind.model ?? undefined;
    if (!exchange.labels.conversation) this.conversations.link(conversation, record, isObject(request.thread));
    const isCutShort = record.stop_reason === null || calls.some(({ kind }) => kind.tokenless);
    if (isCutShort || parts.some(({ cost }) => cost === null)) this.noteUnpriced(one);
    record.limit = exchange.labels.limit;
    this.budgets?.add({ labels: { ...labels, ...(conversation.name && { conversation: conversation.name }) }, parts });
  }

  private noteUnpriced(one: Case) {
    if (this.maxCost) this.note(one, "unpriced");
    else for (const budget of this.budgets?.heldFor(one.labels).slice(0, 1) ?? []) this.note(one, "unpriced", budget);
  }

  private note({ exchange, conversation }: Case, outcome: LimitOutcome, by?: SeenConversation["withoutAdvisor"]) {
    this.counts[outcome]++;
    if (outcome !== "stopped") exchange.labels.limit = outcome;
    this.budgets?.note({
      outcome,
      conversation: conversation.name ?? null,
      budget: by?.budget ?? null,
      value: by?.value ?? null,
    });
  }
}
