import { findChanges, predictCost, type SettingChange, type Switch } from "@/lib/analysis/compare/changes";
import { callHistories } from "@/lib/analysis/recommend/workloads";
import type { PricedCall } from "@/lib/analysis/simulate/conversation";
import { loggedCost } from "@/lib/analysis/simulate/traffic";
import { workloadFinder } from "@/lib/analysis/simulate/workload";
import { dayAt, isoTime } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { count, modelName, percent } from "@/lib/format";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { divide, type Money, usd, usdOrNull } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { promptOf } from "@/lib/usage/tokens";
import { loadTraffic } from "./replay";
import { defineReport } from "./report";

/** A cost within a tenth of the predicted range counts as predicted. */
const TOLERANCE = 10n;
const NOTABLE_SHIFT = 0.1;

function describeSwitch({ setting, from, to }: Switch): string {
  if (setting === "advisor") return `Advisor ${modelName(String(from))} → ${modelName(String(to))}`;
  if (setting === "caching") return `Caching ${from} → ${to}`;
  return `Cap ${from ? count(Number(from)) : "none"} → ${to ? count(Number(to)) : "none"}`;
}

function judge(after: Money, low: Money, high: Money | null) {
  if (after < low - low / TOLERANCE) return "cheaper_than_predicted";
  return high !== null && after > high + high / TOLERANCE ? "dearer_than_predicted" : "as_predicted";
}

/** Costs are per call, since traffic differs from one side to the other. */
function assess(change: SettingChange, book: PriceBook) {
  const { before, after } = change;
  const predicted = predictCost(change, book);
  const was = divide(loggedCost(before), before.length);
  const now = divide(loggedCost(after), after.length);
  const low = divide(predicted.low, before.length);
  const high = predicted.high === null ? null : divide(predicted.high, before.length);
  const meanPrompt = (calls: PricedCall[]) => sumOf(calls, (call) => promptOf(call.tokens)) / calls.length;
  const promptShift = meanPrompt(after) / meanPrompt(before) - 1;
  const calls = BigInt(after.length);
  return {
    calls_before: before.length,
    calls_after: after.length,
    per_call_before_usd: usd(was),
    predicted_low_usd: usd(low),
    predicted_high_usd: usdOrNull(high),
    per_call_after_usd: usd(now),
    predicted_saving_low_usd: high === null ? null : usd((was - high) * calls),
    predicted_saving_high_usd: usd((was - low) * calls),
    saving_usd: usd((was - now) * calls),
    result: judge(now, low, high),
    note:
      Math.abs(promptShift) > NOTABLE_SHIFT
        ? `Prompts also got ${percent(Math.abs(promptShift))} ${promptShift > 0 ? "larger" : "smaller"}.`
        : null,
  };
}

export const changes = defineReport({
  summary: "Where a workload's advisor, caching or cap changed: what was predicted, and what happened.",
  options: queryOptions,
  tables: ["changes"],
  thread: () => "replay",
  async run(ledger, query) {
    const traffic = await loadTraffic(ledger, query);
    const counted = new Set(traffic.priced);
    const workloadOf = workloadFinder(ledger.book);
    const found = [...callHistories(traffic).values()]
      .flatMap(findChanges)
      .filter(({ after }) => counted.has(after[0] as PricedCall));
    return {
      ...scopeOf(query),
      changes: found
        .sort((a, b) => b.at - a.at)
        .map((change) => {
          const { team, executor } = workloadOf(change.after[0] as PricedCall);
          return {
            day: dayAt(change.at, query.tz),
            time: isoTime(change.at),
            team: team.name,
            executor_model: executor,
            filter: team.filter,
            change: change.switches.map(describeSwitch).join(", "),
            ...assess(change, ledger.book),
          };
        }),
    };
  },
});
