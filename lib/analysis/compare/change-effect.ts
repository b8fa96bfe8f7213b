import { cacheUseOf } from "@/lib/analysis/simulate/cache-replay";
import { loggedCap, outputUnder } from "@/lib/analysis/simulate/cap";
import type { Call } from "@/lib/analysis/simulate/conversation";
import type { CallSettings } from "@/lib/analysis/simulate/settings";
import { Sums } from "@/lib/analysis/simulate/sums";
import { ratesWith } from "@/lib/analysis/simulate/tariff";
import type { Money } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { SettingChange } from "./changes";

/** Sums the priced calls on each side of a change, and what the simulators make of those before it. */
export class ChangeEffect {
  readonly before = new Sums();
  readonly after = new Sums();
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
    (side === "to" ? this.after : this.before).add(call);
    if (side === "to") return;
    const { tariff, tokens } = call;
    const use = cacheUseOf(call, call.previous, this.book.minCachedPrompt(next.advisor ?? tariff.model));
    const outputs = next.max_tokens
      ? outputUnder(tokens.output, loggedCap(call.kind, tokens.output), next.max_tokens)
      : ([tokens.output, tokens.output] as const);
    for (const end of [0, 1] as const)
      this.predicted[end].add({ tariff, tokens: { ...tokens, output: outputs[end] }, ...use });
  }

  /** What the calls before the change would have cost after it. A removed cap has no upper end. */
  predictedCost(): { low: Money; high: Money | null } {
    const { advisor, caching, max_tokens } = this.next;
    const pricing = { caching, rates: advisor ? ratesWith(this.book, { model: advisor }) : undefined };
    return { low: this.predicted[0].cost(pricing), high: max_tokens === null ? null : this.predicted[1].cost(pricing) };
  }
}
