import { cacheUseOf } from "@/lib/analysis/simulate/cache-replay";
import { loggedCap, outputUnder } from "@/lib/analysis/simulate/cap";
import type { Call, Conversation } from "@/lib/analysis/simulate/conversation";
import type { CallSettings } from "@/lib/analysis/simulate/settings";
import { Sums } from "@/lib/analysis/simulate/sums";
import { ratesWith, type Tariff } from "@/lib/analysis/simulate/tariff";
import { getOrCreate } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { TOKEN_FIELDS } from "@/lib/usage/tokens";
import type { SettingChange } from "./changes";

/** How far a mean cost per call may be off by chance. It is statistics and no amount, so floats will do. */
class Noise {
  private readonly sums = { units: 0, calls: 0, cost: 0, callsSquared: 0, costSquared: 0, product: 0 };

  add(calls: number, cost: number) {
    const { sums } = this;
    sums.units++;
    sums.calls += calls;
    sums.cost += cost;
    sums.callsSquared += calls * calls;
    sums.costSquared += cost * cost;
    sums.product += calls * cost;
  }

  get variance(): number {
    const { units, calls, cost, callsSquared, costSquared, product } = this.sums;
    if (units < 2) return 0;
    const mean = cost / calls;
    return (
      (Math.max(0, costSquared - 2 * mean * product + mean * mean * callsSquared) * units) / (units - 1) / calls ** 2
    );
  }
}

/** The priced calls on one side of a change. They must arrive a conversation at a time. */
class Side {
  readonly sums = new Sums();
  first = Infinity;
  last = -Infinity;
  private readonly ofCalls = new Noise();
  private readonly ofConversations = new Noise();
  private readonly weights = new Map<Tariff, number[]>();
  private open: { conversation: Conversation; calls: number; cost: number } | undefined;

  add(call: Call, at: number) {
    this.sums.add(call);
    this.first = Math.min(this.first, at);
    this.last = Math.max(this.last, at);
    const { tariff, tokens, conversation } = call;
    const weights = getOrCreate(this.weights, tariff, () => TOKEN_FIELDS.map((field) => Number(tariff.rates?.[field])));
    const cost = TOKEN_FIELDS.reduce((total, field, index) => total + tokens[field] * (weights[index] ?? 0), 0);
    if (this.open?.conversation !== conversation) this.closeConversation();
    this.open ??= { conversation, calls: 0, cost: 0 };
    this.open.calls++;
    this.open.cost += cost;
    this.ofCalls.add(1, cost);
  }

  /** The calls of one conversation are alike, so conversations are the units wherever that gives the wider margin. */
  variance(): number {
    this.closeConversation();
    return Math.max(this.ofCalls.variance, this.ofConversations.variance);
  }

  private closeConversation() {
    if (this.open) this.ofConversations.add(this.open.calls, this.open.cost);
    this.open = undefined;
  }
}

/** Sums the priced calls on each side of a change, and what the simulators make of those before it. */
export class ChangeEffect {
  readonly before = new Side();
  readonly after = new Side();
  private readonly predicted = [new Sums(), new Sums()] as const;
  private readonly next: Partial<CallSettings>;

  constructor(
    readonly change: SettingChange,
    private readonly book: PriceBook,
  ) {
    this.next = Object.fromEntries(change.switches.map(({ setting, to }) => [setting, to]));
  }

  add(call: Call, at: number, settings: CallSettings) {
    const { change, next } = this;
    const side = at < change.at ? "from" : "to";
    if (at < change.start || at >= change.end) return;
    if (!change.switches.every((one) => settings[one.setting] === undefined || settings[one.setting] === one[side]))
      return;
    (side === "to" ? this.after : this.before).add(call, at);
    if (side === "to") return;
    const { tariff, tokens } = call;
    const use = cacheUseOf(call, call.previous, this.book.minCachedPrompt(next.advisor ?? tariff.model));
    const outputs = next.max_tokens
      ? outputUnder(tokens.output, loggedCap(call.kind, tokens.output), next.max_tokens)
      : ([tokens.output, tokens.output] as const);
    for (const end of [0, 1] as const)
      this.predicted[end].add({ tariff, tokens: { ...tokens, output: outputs[end] }, ...use });
  }

  /** Twice the standard error of the saving per call. */
  noise(): Money {
    return BigInt(Math.round(2 * Math.sqrt(this.before.variance() + this.after.variance())));
  }

  /** What the calls before the change would have cost after it. A removed cap has no upper end. */
  predictedCost(): { low: Money; high: Money | null } {
    const { advisor, caching, max_tokens } = this.next;
    const pricing = { caching, rates: advisor ? ratesWith(this.book, { model: advisor }) : undefined };
    return { low: this.predicted[0].cost(pricing), high: max_tokens === null ? null : this.predicted[1].cost(pricing) };
  }
}
