// Ways in which a plan's figure once moved, or misled, for no reason that a lead could see.

import { afterEach, expect, test, vi } from "vitest";
import { cardTitle } from "@/lib/analysis/plans";
import { ledgerWith, totalOf } from "./support/ledger";
import { advised, counts, message, record, requestWith, times } from "./support/logs";
import { period, workload } from "./support/workloads";

const planOf = async (...logs) => (await ledgerWith(...logs)).ask("recommendations");
const ofKind = ({ recommendations }, kind) => recommendations.find((step) => step.kind === kind);
afterEach(() => vi.useRealTimers());

test("one session has no monthly figure, and reads the same by its own filter", async () => {
  const ledger = await ledgerWith(
    workload({ of: "main", ttl: "5m", gap: 10, days: [3, 4] }),
    workload({ team: "other", days: [-30, 7], perDay: 1 }),
  );
  const ownIn = async (query) =>
    (await ledger.ask("recommendations", query)).recommendations.find(
      (step) => step.kind === "change_executor_cache_ttl",
    );
  const step = await ownIn({});
  expect(step.monthly_saving_low_usd).toBeNull();
  expect(await ownIn({ filter: step.filter })).toEqual(step);
});

test("another team's older logs change no plan, and that team is named with its period", async () => {
  const both = await planOf(workload(), workload({ team: "old", days: [-90, -88] }));
  expect(both).toEqual({
    ...(await planOf(workload())),
    idle: [expect.objectContaining({ workload: "old: sonnet-5-5", from: "2026-08-01", to: "2026-08-31" })],
  });
});

test("a record dated after today moves no window", async () => {
  const { window, monthly_saving_usd } = await planOf(workload());
  expect(await planOf(workload(), [{ ...record(message("ahead")), timestamp: "2099-01-01T00:00:00Z" }])).toMatchObject({
    window,
    monthly_saving_usd,
  });
});

test("an unfinished today counts as far as it has gone", async () => {
  const ledger = await ledgerWith(workload());
  vi.useFakeTimers({ now: Date.parse("2026-11-08T12:00:00Z"), toFake: ["Date"] });
  const { window, saving_usd, monthly_saving_usd } = await ledger.ask("recommendations");
  expect([window.days, Number(monthly_saving_usd)]).toEqual([6.5, expect.closeTo((saving_usd * 30) / 6.5, 2)]);
});

test("a day of healthy evals lowers no saving from a broken cache, and ends no anomaly", async () => {
  const ledger = await ledgerWith(
    workload({ ttl: "5m", days: [0, 14] }),
    workload({ ttl: "5m", isBroken: true, days: [14, 24] }),
  );
  const seen = async () => [
    (await ledger.ask("recommendations")).monthly_saving_usd,
    (await ledger.ask("anomalies")).anomalies
      .filter(({ kind }) => kind === "cache_break")
      .map(({ day, last_day }) => [day, last_day]),
  ];
  const before = await seen();
  expect(before).toEqual([expect.stringMatching(/^[1-9]/), [["2026-11-16", "2026-11-25"]]]);
  await ledger.add(workload({ ttl: "5m", days: [23, 24], perDay: 200, seed: 2 }));
  expect(await seen()).toEqual(before);
});

test("a minute of uncached calls after caching was adopted is worth that minute", async () => {
  const stray = workload({ of: "advisor", days: [16, 17], perDay: 3, gap: 0.1, seed: 2, hour: 5 });
  const plan = await planOf(
    workload({ of: "advisor", days: [0, 5] }),
    workload({ of: "advisor", ttl: "5m", days: [5, 17] }),
    stray,
  );
  expect(Number(ofKind(plan, "enable_caching").saving_low_usd)).toBeLessThan(
    Number((await totalOf(stray)).advisor_usd),
  );
});

test("one setting for a fleet is one card", async () => {
  const fleet = times(8, (team) =>
    ["claude-sonnet-5-5", "claude-opus-5-5"].map((model) =>
      workload({ of: "main", team: `t${team}`, model, ttl: "5m", gap: 10, perDay: 1 }),
    ),
  );
  const { plans, saving_usd } = await planOf(fleet.flat(2));
  expect(plans.filter((plan) => plan.free_wins > 0)).toMatchObject([{ is_fleet: true, free_wins: 16, saving_usd }]);
});

test("logs without requests get only the line to change, so no cap is dropped", async () => {
  const { plans } = await planOf(workload({ of: "advisor" }).map(({ request: _, ...line }) => line));
  expect(plans[0].definition.map(({ text }) => JSON.parse(text))).toEqual([
    { caching: { type: "ephemeral", ttl: "5m" } },
  ]);
});

test("expiry and a changing prompt are two steps, each with its own code, and a card names both", async () => {
  const { recommendations } = await planOf(
    workload({ ttl: "5m", gap: 10 }),
    workload({ ttl: "5m", isBroken: true, seed: 2, perDay: 3 }),
  );
  expect(recommendations).toMatchObject([
    { kind: "mend_executor_cache", change_where: "In your prompt" },
    { kind: "change_executor_cache_ttl", change: expect.stringContaining('"1h"') },
  ]);
  expect(cardTitle(recommendations)).toMatch(/from changing\. Change .* to 1h$/);
});

test("the cache's remedies are those of the client in use", async () => {
  const remedyFor = async (of) =>
    (await (await ledgerWith(workload({ of, ttl: "5m", gap: 10 }))).ask("cache")).causes[0].remedy;
  expect(await remedyFor("main")).toContain("promptCacheTtl");
  expect(await remedyFor("executor")).not.toContain("promptCacheTtl");
});

test("a step's evidence leads to its own calls and misses", async () => {
  const call = (id, minutes, isCut, model = "claude-sonnet-5") =>
    record(advised(id, { model, ...(isCut ? { stop: "max_tokens", output: 1024 } : { output: 400 }) }), minutes, {
      request: requestWith({ max_tokens: 1024 }, { model }),
    });
  const others = [
    ...times(3, (id) => call(`old${id}`, -20 * 1440, true)),
    ...times(2, (id) => call(`haiku${id}`, 0, true, "claude-haiku-4-5")),
  ];
  const ledger = await ledgerWith(
    times(40, (id) => call(id, id, id < 10)),
    others,
  );
  const plan = await ledger.ask("recommendations");
  const { filter, evidence, evidence_outcome: outcome } = ofKind(plan, "raise_cap");
  expect(evidence).toContain("10 of 40");
  expect(
    (await ledger.ask("advice", { filter, outcome, from: plan.window.from, to: plan.window.to })).calls,
  ).toHaveLength(10);

  const own = workload({ ttl: "5m", gap: 10 });
  const mixed = await ledgerWith(own, workload({ ttl: "5m", isBroken: true, model: "claude-opus-5-5" }));
  const { id } = ofKind(await mixed.ask("recommendations"), "change_executor_cache_ttl");
  expect((await mixed.ask("cache", { recommendation: id })).causes).toEqual(
    (await (await ledgerWith(own)).ask("cache")).causes,
  );
});

test("an older executor is offered the best saving among its equals, with why", async () => {
  const step = ofKind(await planOf(workload({ ttl: "5m", model: "claude-opus-4-7" })), "cheaper_executor");
  expect(step).toMatchObject({ to: "claude-sonnet-5-5", evidence: expect.stringContaining("rank") });
});

test("the simulator opens on the costliest workload, and its curve reaches what a plan asks for", async () => {
  const cutOff = times(20, (id) =>
    record(advised(id, { output: 8192, stop: "max_tokens" }), id, {
      tags: { team: "long" },
      request: requestWith({ max_tokens: 8192 }),
    }),
  );
  const ledger = await ledgerWith(cutOff, [record(advised("small"), 0, { tags: { team: "small" } })]);
  const { workload: chosen, cap } = await ledger.ask("simulation");
  expect([chosen.name, cap.calls]).toEqual(["long: sonnet-5 → opus-5", 20]);
  expect(cap.curve.map((point) => point.max_tokens)).toContain(
    ofKind(await ledger.ask("recommendations"), "raise_cap").to,
  );
});

test("the simulator's settings add up to its one line, which is the plan's", async () => {
  const ledger = await ledgerWith(workload({ ttl: "1h", isBroken: true }));
  const plan = await ledger.ask("recommendations");
  const { saving_low_usd, settings } = await ledger.ask("simulation", plan.recommendations[1].scenario);
  expect([saving_low_usd, settings.map((one) => one.saving_low_usd)]).toEqual([
    plan.saving_usd,
    plan.recommendations.map((one) => one.saving_low_usd),
  ]);
  await expect(ledger.ask("simulation", { workload: "gone" })).rejects.toThrow("did not run");
});

test("a limit for a conversation is net of the cache that withdrawing the tool loses", async () => {
  // The second response reads 100,000 tokens twice. Without the tool its first pass would write them, for $0.23 more.
  const pass = counts(0, 0, { cache_read_input_tokens: 100_000 });
  const log = times(2, (id) => record(advised(id, { pass, output: 20_000 }), id, { conversation_id: "c" }));
  expect(await (await ledgerWith(log)).ask("uses", { per_conversation: 1 })).toMatchObject({
    saving_usd: "0.55",
    cache_loss_usd: "0.23",
    verdict: expect.stringContaining("saving $0.32"),
  });
  expect((await (await ledgerWith(log)).ask("simulation", { per_conversation: 1 })).saving_low_usd).toBe("0.32");
});

test("before there are scores, the experiment has three arms, its tasks and their cost", async () => {
  const { tasks, arms, cost_usd } = await (await ledgerWith(times(4, (id) => record(advised(id), id)))).ask(
    "experiment",
  );
  expect(tasks).toBeGreaterThan(388);
  expect(arms.map(({ arm, request }) => [arm, request.includes("advisor_20260301")])).toEqual([
    ["sonnet-5 → opus-5", true],
    ["sonnet-5 alone", false],
    ["opus-5 alone, at low effort", false],
  ]);
  expect(Number(arms[0].cost_usd)).toBeCloseTo(tasks * 0.081);
  expect(Number(cost_usd)).toBeCloseTo(arms.reduce((sum, arm) => sum + Number(arm.cost_usd), 0));
  expect(await (await ledgerWith([message("plain")])).ask("experiment")).toMatchObject({ arms: [], cost_usd: null });
});

test("an advisor with no price cannot be judged, and its cut-off advice is still told", async () => {
  const { verdict } = await planOf(
    times(20, (id) => record(advised(id, { advisor: "claude-new", stop: "max_tokens", output: 1024 }), id)),
  );
  expect(verdict).toMatch(/Cannot judge.*cut off/);
});

test("a step that is set aside leaves the headline with its reason, and can be reopened", async () => {
  const ledger = await ledgerWith(workload());
  const open = await ledger.ask("recommendations");
  const { id, saving_low_usd } = open.recommendations[0];
  await ledger.act("setAside", { id, reason: "Moving to batches" });
  expect(await ledger.ask("recommendations", period(0, 6))).toMatchObject({
    saving_usd: "0",
    other_steps: [{ id, state: "set_aside", set_aside_reason: "Moving to batches", saving_low_usd }],
  });
  await ledger.act("reopenStep", { id });
  expect(await ledger.ask("recommendations")).toEqual(open);
  await expect(ledger.act("reopenStep", { id })).rejects.toThrow();
});

test("the simulator calls no unknown saving zero, and offers none that the client cannot have", async () => {
  const unpriced = await ledgerWith(times(20, (id) => record(advised(id, { advisor: "claude-new" }), id)));
  expect(await unpriced.ask("simulation", { max_tokens: 1024 })).toMatchObject({
    saving_low_usd: null,
    verdict: expect.stringContaining("Cannot tell"),
  });
  const claudeCode = await ledgerWith(workload({ of: "main", ttl: "5m" }));
  expect(await claudeCode.ask("simulation", { batch: true })).toMatchObject({ is_refused: true, saving_low_usd: null });
});
