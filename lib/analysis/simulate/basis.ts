import { groupBy } from "@/lib/collections";
import { counted } from "@/lib/format";
import { type Money, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, isUnmetered } from "@/lib/usage/row";
import { allCalls, type CallGroup, pricedCalls } from "./call-group";
import type { Agent, PassGroup } from "./pass-group";
import type { Caching, Pricing } from "./sums";
import { ratesWith } from "./tariff";
import type { ToolSettings } from "./tool-definition";
import { type WorkloadId, workloadName } from "./workload";

const NO_CALLS = "There are no priced advisor calls to replay.";
export const NO_QUALITY = "It replays cost only, and does not predict the quality of the answers.";
export const ALL_REPLACED =
  "All of this ran under settings that have since been replaced. Choose a later period to judge today's.";

/** Changes that are taken as made already. */
export interface Tuning {
  advisorCaching?: Caching;
  executorCaching?: Partial<Record<Agent, Caching>>;
  mended?: true;
  batch?: true;
}

/** What a simulation starts from. A recommendation and its simulator share one, and so find the same dollars. */
export class Basis {
  constructor(
    readonly book: PriceBook,
    readonly calls: CallGroup[],
    readonly passes: PassGroup[],
    readonly tuning: Tuning = {},
  ) {}

  with(tuning: Tuning): Basis {
    const executorCaching = { ...this.tuning.executorCaching, ...tuning.executorCaching };
    return new Basis(this.book, this.calls, this.passes, { ...this.tuning, ...tuning, executorCaching });
  }

  only({ calls = this.calls, passes = this.passes }: { calls?: CallGroup[]; passes?: PassGroup[] }): Basis {
    return new Basis(this.book, calls, passes, this.tuning);
  }

  where(matches: (group: CallGroup | PassGroup) => boolean): Basis {
    return this.only({ calls: this.calls.filter(matches), passes: this.passes.filter(matches) });
  }

  /** Leaves out what ran under settings that have since been replaced. */
  today(): Basis {
    return this.where((group) => group.isCurrent);
  }

  /** The traffic of Claude Code and Managed Agents, which have no cap, advisor caching or `max_uses` to set. */
  withoutSettings(): Basis {
    return this.where((group) => !hasAdvisorOptions(group.workload.team));
  }

  callPricing(model?: string): Pricing {
    return { caching: this.tuning.advisorCaching, rates: this.rates(model) };
  }

  passPricing({ traits }: PassGroup, model?: string): Pricing {
    const caching = this.tuning.executorCaching?.[traits.agent];
    // What ran under that setting needs no replay: the log is the truth.
    return {
      caching: caching === traits.ttl ? undefined : caching,
      mended: this.tuning.mended,
      rates: this.rates(model),
    };
  }

  callCost(): Money {
    return allCalls(this.calls).cost(this.callPricing());
  }

  passCost(): Money {
    return sumMoney(this.passes, (group) => group.sums.cost(this.passPricing(group)));
  }

  private rates(model: string | undefined) {
    const { batch } = this.tuning;
    return model || batch ? ratesWith(this.book, { ...(model && { model }), ...(batch && { batch }) }) : undefined;
  }
}

/** What every simulation of the advisor's calls starts with. */
export function callFields(basis: Basis) {
  const calls = allCalls(basis.calls);
  return {
    calls: calls.priced().rows,
    logged_usd: usd(basis.callCost()),
    left_out: {
      unpriced: calls.where((kind, { rates }) => !rates && !kind.tokenless).rows,
      unmetered: calls.where(isUnmetered).rows,
      failed: calls.where((kind) => kind.outcome === "failed").rows,
      unanswered: calls.where((kind) => kind.outcome === "unanswered").rows,
    },
    calls_without_setting: pricedCalls(basis.withoutSettings().calls).rows,
  };
}

/** A verdict starts from the settings that run today, whatever else the figures around it count. */
export function verdictOnCalls(basis: Basis, verdictOn: (today: Basis) => string): string {
  const today = basis.today();
  const [all, current] = [pricedCalls(basis.calls).rows, pricedCalls(today.calls).rows];
  if (current === 0) return all === 0 ? NO_CALLS : ALL_REPLACED;
  const scope = current < all ? ` This counts the ${counted(current, "call")} under today's settings.` : "";
  return verdictOn(today) + scope;
}

export function latestTool(groups: CallGroup[], { advisor }: WorkloadId): ToolSettings {
  const current = groups.filter((group) => group.isCurrent);
  const [newest] = (current.length > 0 ? current : groups).toSorted((a, b) => b.latest.at - a.latest.at);
  return { model: advisor ?? "claude-opus-5-5", ...newest?.latest.options };
}

/** The tool of one workload, so that a copied definition changes one thing only: by default the busiest that can set one. */
export function toolFields({ calls, tuning }: Basis, rankOf = (own: CallGroup[]) => pricedCalls(own).rows) {
  const current = (own: CallGroup[]) => own.filter((group) => group.isCurrent);
  const hasCalls = (own: CallGroup[]) => Number(pricedCalls(current(own)).rows > 0);
  const [chosen] = [...groupBy(calls, (group) => group.workload)].sort(
    ([a, some], [b, others]) =>
      hasCalls(others) - hasCalls(some) ||
      Number(hasAdvisorOptions(b.team)) - Number(hasAdvisorOptions(a.team)) ||
      rankOf(current(others)) - rankOf(current(some)),
  );
  const tool = chosen ? latestTool(chosen[1], chosen[0]) : { model: "claude-opus-5-5" };
  return {
    tool: withCaching(tool, tuning.advisorCaching),
    tool_workload: chosen && hasAdvisorOptions(chosen[0].team) ? workloadName(chosen[0]) : null,
  };
}

export const withCaching = (tool: ToolSettings, caching: Caching | undefined): ToolSettings =>
  caching ? { ...tool, caching: caching === "off" ? undefined : caching } : tool;
