// What holds of a step's dollars in a fixed window, whatever the traffic.

import fc from "fast-check";
import { expect, test } from "vitest";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { ledgerWith, totalOf } from "./support/ledger";
import { period, workload } from "./support/workloads";

const WINDOW = period(0, 6);
const anyTraffic = (team, fixed = {}) =>
  fc
    .record({
      of: fc.constantFrom("executor", "advisor"),
      ttl: fc.constantFrom("off", "5m", "1h"),
      gap: fc.constantFrom(1, 10, 70),
      isBroken: fc.boolean(),
      perDay: fc.integer({ min: 1, max: 3 }),
      days: fc.constantFrom([0, 7], [2, 4], [5, 9], [-20, 3]),
      seed: fc.nat(100),
    })
    .map((drawn) => ({ ...drawn, team, ...fixed }));
const holds = (...args) => fc.assert(fc.asyncProperty(...args), { numRuns: 40 });

const planOf = async (specs, query = {}) =>
  (await ledgerWith(specs.flatMap(workload))).ask("recommendations", { ...WINDOW, ...query });
const stepsOf = (plan, team) =>
  [...plan.recommendations, ...plan.other_steps].filter((step) => step.workload.startsWith(team));
const dollarsOf = (plan, team) =>
  Object.fromEntries(
    stepsOf(plan, team).map((step) => [
      step.id,
      [step.saving_low_usd, step.saving_high_usd, step.monthly_saving_low_usd],
    ]),
  );
const freeWinsOf = (plan, team) => stepsOf(plan, team).filter((step) => step.type === "free_win");
const savingOf = (steps) => sumMoney(steps, (step) => parseUsd(step.saving_low_usd));

test("a filter that keeps a workload whole leaves its dollars as they are", () =>
  holds(
    anyTraffic("a"),
    anyTraffic("b"),
    fc.constantFrom("tag:team=a", "source=api", "executor_model=claude-sonnet-5-5"),
    async (own, other, filter) => {
      expect(dollarsOf(await planOf([own, other], { filter }), "a")).toEqual(
        dollarsOf(await planOf([own, other]), "a"),
      );
    },
  ));

test("so do other workloads' logs", () =>
  holds(anyTraffic("a"), anyTraffic("b"), async (own, other) => {
    expect(dollarsOf(await planOf([own, other]), "a")).toEqual(dollarsOf(await planOf([own]), "a"));
  }));

test("traffic that already runs the best setting does not lower them", () =>
  holds(anyTraffic("a"), fc.integer({ min: 1, max: 12 }), async (own, perDay) => {
    const wins = freeWinsOf(await planOf([own]), "a");
    const best = wins.find((step) => step.to)?.to ?? own.ttl;
    const healthy = { ...own, ttl: best, isBroken: false, seed: 200, perDay, days: [3, 4] };
    expect(savingOf(freeWinsOf(await planOf([own, healthy]), "a"))).toBeGreaterThanOrEqual(savingOf(wins));
  }));

test("a burst adds at most its own cost", () =>
  holds(anyTraffic("a"), anyTraffic("a", { seed: 200, days: [6, 7], perDay: 10 }), async (own, drawn) => {
    const burst = { ...drawn, of: own.of };
    const [before, after] = [await planOf([own]), await planOf([own, burst])].map((plan) =>
      savingOf(freeWinsOf(plan, "a")),
    );
    expect(after - before).toBeLessThanOrEqual(parseUsd((await totalOf(workload(burst))).cost_usd));
  }));

test("plans add up, and so do a plan's steps", () =>
  holds(anyTraffic("a"), anyTraffic("b"), async (one, other) => {
    const [both, ...each] = [await planOf([one, other]), await planOf([one]), await planOf([other])];
    const sum = (rows, field) => usd(sumMoney(rows, (row) => parseUsd(row[field] ?? "0")));
    for (const field of ["saving_usd", "monthly_saving_usd"])
      expect([sum(each, field), sum(both.plans, field)]).toEqual([both[field] ?? "0", both[field] ?? "0"]);
    expect(usd(savingOf(both.recommendations.filter((step) => step.type === "free_win")))).toBe(both.saving_usd);
  }));
