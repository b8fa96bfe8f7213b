import { ChangeEffect } from "@/lib/analysis/compare/change-effect";
import { SettingsHistory, type Switch, WINDOW_DAYS } from "@/lib/analysis/compare/changes";
import { type Call, isPriced } from "@/lib/analysis/simulate/conversation";
import { settingsOf } from "@/lib/analysis/simulate/settings";
import type { Sums } from "@/lib/analysis/simulate/sums";
import { findOrAdd, type Team, workloadFinder } from "@/lib/analysis/simulate/workload";
import { addDays, dayAt, daysFromTo, isoTime } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { count, modelName, percent } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { divide, type Money, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { promptOf } from "@/lib/usage/tokens";
import { replay } from "./replay";
import { defineReport } from "./report";
import { loadSuccessChanges } from "./success";

/** A saving within a tenth of the predicted one counts as predicted. */
const TOLERANCE = 10n;
const NOTABLE_SHIFT = 0.1;

function describeSwitch({ setting, from, to }: Switch): string {
  if (setting === "advisor") return `Advisor ${modelName(String(from))} → ${modelName(String(to))}`;
  if (setting === "caching") return `Caching ${from} → ${to}`;
  return `Cap ${from ? count(Number(from)) : "none"} → ${to ? count(Number(to)) : "none"}`;
}

const sizeOf = (amount: Money) => (amount < 0n ? -amount : amount);

/** Sets the saving per call against the predicted one. A removed cap has no least saving. */
function judge(saving: Money, least: Money | null, most: Money, noise: Money) {
  const margin = (predicted: Money) => (noise > sizeOf(predicted) / TOLERANCE ? noise : sizeOf(predicted) / TOLERANCE);
  if (saving > most + margin(most)) return "cheaper_than_predicted";
  if (least !== null && saving < least - margin(least)) return "dearer_than_predicted";
  // Where chance could hide the whole effect, agreement shows nothing.
  const isHidden = noise > 0n && sizeOf(saving) <= noise;
  return isHidden ? "cannot_tell" : "as_predicted";
}

/** As many days on each side of a change as both sides have. */
function daysAround({ change, before, after }: ChangeEffect, tz: string) {
  const day = dayAt(change.at, tz);
  const days = Math.max(
    1,
    Math.min(daysFromTo(dayAt(before.first, tz), day) - 1, daysFromTo(day, dayAt(after.last, tz))),
  );
  return { before_from: addDays(day, -days), before_to: addDays(day, -1), after_to: addDays(day, days - 1) };
}

/** Costs are per call, since traffic differs from one side to the other. */
function assess(effect: ChangeEffect) {
  const [before, after, noise] = [effect.before.sums, effect.after.sums, effect.noise()];
  const predicted = effect.predictedCost();
  const was = divide(before.cost(), before.rows);
  const now = divide(after.cost(), after.rows);
  const low = divide(predicted.low, before.rows);
  const high = predicted.high === null ? null : divide(predicted.high, before.rows);
  const meanPrompt = (calls: Sums) => promptOf(calls.tokens()) / calls.rows;
  const promptShift = meanPrompt(after) / meanPrompt(before) - 1;
  const calls = BigInt(after.rows);
  return {
    calls_before: before.rows,
    calls_after: after.rows,
    per_call_before_usd: usd(was),
    predicted_low_usd: usd(low),
    predicted_high_usd: usdOrNull(high),
    per_call_after_usd: usd(now),
    predicted_saving_low_usd: high === null ? null : usd((was - high) * calls),
    predicted_saving_high_usd: usd((was - low) * calls),
    saving_usd: usd((was - now) * calls),
    noise_usd: usd(divide(noise, 1) * calls),
    result: judge(was - now, high === null ? null : was - high, was - low, noise),
    note:
      Math.abs(promptShift) > NOTABLE_SHIFT
        ? `Prompts also got ${percent(Math.abs(promptShift))} ${promptShift > 0 ? "larger" : "smaller"}.`
        : null,
  };
}

interface History {
  team: Team;
  executor: string | null;
  settings: SettingsHistory;
  effects: ChangeEffect[];
}

/** One scan dates the changes, and where there are any, a second sums the calls on each side of them. */
async function loadChanges(ledger: Ledger, query: Query) {
  const around = {
    ...query,
    from: query.from && addDays(query.from, -WINDOW_DAYS),
    to: query.to && addDays(query.to, WINDOW_DAYS),
    // A change of advisor has another model on its other side.
    filter: query.filter.filter(({ name }) => name !== "advisor_model" && name !== "model"),
  };
  const workloadOf = workloadFinder(ledger.book);
  const byTeam = new Map<Team, History[]>();
  const eachCall = (visit: (history: History, call: Call, at: number) => void) =>
    replay(
      ledger,
      around,
      ({ calls }) => {
        for (const call of calls) {
          if (call.at === null) continue;
          const { team, executor } = workloadOf(call);
          const history = findOrAdd(
            getOrCreate(byTeam, team, () => []),
            (known) => known.executor === executor,
            () => ({ team, executor, settings: new SettingsHistory(), effects: [] }),
          );
          visit(history, call, call.at);
        }
      },
      "advised",
    );
  await eachCall(({ settings }, call, at) => settings.add(at, settingsOf(call)));
  const histories = [...byTeam.values()].flat();
  const isInPeriod = (day: string) => day >= (query.from ?? day) && day <= (query.to ?? day);
  for (const history of histories) {
    history.effects = history.settings
      .changes()
      .filter(({ at }) => isInPeriod(dayAt(at, query.tz)))
      .map((change) => new ChangeEffect(change, ledger.book));
  }
  if (histories.some(({ effects }) => effects.length > 0)) {
    await eachCall(({ effects }, call, at) => {
      if (isPriced(call)) for (const effect of effects) effect.add(call, at, settingsOf(call));
    });
  }
  return histories
    .flatMap(({ team, executor, effects }) => effects.map((effect) => ({ team, executor, effect })))
    .filter(({ effect }) => effect.before.sums.rows > 0 && effect.after.sums.rows > 0)
    .sort((a, b) => b.effect.change.at - a.effect.change.at);
}

export const changes = defineReport({
  summary:
    "Where a workload's advisor, caching or cap changed: what was predicted, and what happened. With scores, whether success held.",
  options: queryOptions,
  tables: ["changes", "success"],
  thread: () => "replay",
  async run(ledger, query) {
    return {
      ...scopeOf(query),
      changes: (await loadChanges(ledger, query)).map(({ team, executor, effect }) => ({
        day: dayAt(effect.change.at, query.tz),
        time: isoTime(effect.change.at),
        team: team.name,
        executor_model: executor,
        filter: team.filter,
        change: effect.change.switches.map(describeSwitch).join(", "),
        ...daysAround(effect, query.tz),
        ...assess(effect),
      })),
      success: await loadSuccessChanges(ledger, query),
    };
  },
});
