// No verdict says that all is well where a gap in the logs could hide that it is not.
import fc from "fast-check";
import { expect, test } from "vitest";
import { importConsoleCsv } from "@/lib/admin/bill/console-csv";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { judgeCheck } from "@/lib/analysis/success/gate";
import { at, dayOf, traffic, weeks } from "./support/daily-traffic";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, requestWith, times, transcriptLine } from "./support/logs";
import { holds } from "./support/properties";
import { pretendItIs, sandbox } from "./support/sandbox";
import { addScores, arm, logsOf, outcomes, scoredLedger, scoresOf } from "./support/scores";
import { chatSpan, logsExport, requestEvent, tracesExport } from "./support/telemetry";

const timeOf = ({ timestamp }) => Date.parse(timestamp);
const costOf = ({ usage }) =>
  usage.iterations.reduce((sum, pass) => sum + (pass.input_tokens + 5 * pass.output_tokens) * (pass.model ? 5 : 2), 0) /
  1e6;

/** Each way in which a log can hide what a response cost. */
const HIDDEN = {
  unpriced: (line) => JSON.parse(JSON.stringify(line).replaceAll("claude-opus-5", "house")),
  unmetered: (line) => ({
    ...line,
    response: { ...line.response, usage: { ...line.response.usage, iterations: undefined } },
  }),
  executor_only: (line) =>
    tracesExport([{ ...chatSpan(line.response), startTimeUnixNano: `${timeOf(line)}000000` }], line.tags),
  unfinished: (line) => ({
    ...line,
    response: { ...line.response, content: [], stop_reason: null, usage: counts(1000, 1) },
  }),
  undated: ({ timestamp, ...line }) => line,
  future: (line) => ({ ...line, timestamp: "2099-01-01T00:00:00Z" }),
  reported: (line) => logsExport([requestEvent(line.response, costOf(line.response), {}, timeOf(line))], line.tags),
  lost: (line) => ({
    advisor_ledger: 3,
    reader: 3,
    kind: "loss",
    id: `lost_${line.response.id}`,
    time: timeOf(line),
    lost: 1,
  }),
};

const USUAL = weeks(24, () => ({ conversations: 4, responses: 2 }));
const BUDGETS = [[], ["role=advisor"], ["model=claude-opus-5"], ["role=advisor", "tag:team=search"]];

async function verdictsOn(extra, limit) {
  const ledger = await ledgerWith([...USUAL, ...extra]);
  for (const [index, filter] of BUDGETS.entries())
    await ledger.act("setBudget", { name: `b${index}`, monthly_usd: limit, filter });
  await ledger.act("setBudget", { name: "ceiling", max_truncation_percent: 1 });
  const side = async (day) => ({
    total: await ledger.total({ from: dayOf(day), to: dayOf(day) }),
    conversations: 4,
    unnamed: 0,
    unread: [],
  });
  const { cost_usd, cost_high_usd } = await ledger.total({ to: dayOf(23) });
  return {
    range: [Number(cost_usd), Number(cost_high_usd ?? Number.POSITIVE_INFINITY)],
    areClear: [
      ...(await ledger.ask("budgets")).budgets.map(({ state }) => state === "on_track"),
      (await ledger.ask("anomalies", { from: dayOf(23), to: dayOf(23) })).all_clear,
      judgeCheck({ baseline: await side(22), current: await side(23) }, "20").passed,
    ],
  };
}

test("however a log hides part of the traffic, there is no all-clear where the truth is an alarm", async () => {
  pretendItIs(at(23, 20));
  expect((await verdictsOn([], 60)).areClear).not.toContain(false);
  const call = fc.record({
    size: fc.integer({ min: 1, max: 900 }),
    isCut: fc.boolean(),
    way: fc.constantFrom(...Object.keys(HIDDEN)),
  });
  const alarms = new Set();
  const calls = fc.oneof(
    fc.array(call, { minLength: 1, maxLength: 25, size: "max" }),
    fc.tuple(call, fc.integer({ min: 1, max: 25 })).map(([one, count]) => times(count, () => one)),
  );
  await holds(120, calls, fc.integer({ min: 30, max: 90 }), async (extra, limit) => {
    const lines = extra.map(({ size, isCut }, id) => ({
      timestamp: new Date(at(23, 5) + id * 1000).toISOString(),
      conversation_id: "c-23-0",
      tags: { team: "search" },
      response: advised(`extra${id}`, { prompt: counts(1000 * size), stop: isCut ? "max_tokens" : "end_turn" }),
    }));
    const truth = await verdictsOn(lines, limit);
    const seen = await verdictsOn(
      lines.map((line, id) => HIDDEN[extra[id].way](line)),
      limit,
    );
    expect(seen.range[1]).toBeGreaterThanOrEqual(truth.range[0] - 1e-6);
    for (const [index, isClear] of truth.areClear.entries()) {
      if (isClear) continue;
      alarms.add(index);
      expect([index, seen.areClear[index]]).toEqual([index, false]);
    }
  });
  expect(alarms.size).toBe(BUDGETS.length + 3);
});

async function budgetOn(log, budget, now = Date.UTC(2026, 10, 5)) {
  pretendItIs(now);
  const ledger = await ledgerWith(log);
  await ledger.act("setBudget", { name: "b", ...budget });
  return { ledger, ...(await ledger.ask("budgets")).budgets[0] };
}

test("an advisor's budget may be over on Claude Code's unattributed dollars, and sends its alert", async () => {
  const hook = await sandbox().mock(() => ({}));
  const { ledger, state, may_exceed } = await budgetOn([logsExport([requestEvent(message(1), 50)])], {
    monthly_usd: 20,
    filter: "role=advisor",
  });
  expect([state, may_exceed]).toEqual(["may_be_over", true]);
  await ledger.act("setWebhook", { url: hook.url });
  await sendNotices(await ledger.ledger());
  expect(hook.requests).toMatchObject([{ body: expect.stringContaining("may") }]);
});

const unmetered = times(1000, (id) => HIDDEN.unmetered(record(advised(id))));
const unknownEndings = times(1000, (id) => record(advised(id, id ? { content: [] } : {})));

test.each([
  ["1,000 unmetered calls", unmetered, { monthly_usd: 500 }, 5, "cannot_tell", "1,000 unmetered calls"],
  ["logs that stopped 17 days ago", [record(advised(1))], { monthly_usd: 500 }, 19, "cannot_tell", "logs end on Nov 2"],
  ["999 unknown endings", unknownEndings, { max_truncation_percent: 5 }, 5, "cannot_tell", "999 of its 1,000"],
  ["87% spent on the second day", [record(message(1, counts(435_000)))], { monthly_usd: 1 }, 2.5, "nearly_spent", ""],
  ["all spent on the second day", [record(message(1, counts(500_000)))], { monthly_usd: 1 }, 2.5, "used_up", ""],
])("a budget with %s", async (_, log, budget, day, expected, why) => {
  const { state, notes } = await budgetOn(log, budget, Date.UTC(2026, 9, 31) + day * 86_400_000);
  expect([state, notes.join()]).toEqual([expected, expect.stringContaining(why)]);
});

test("check fails where only one side names conversations", async () => {
  const box = sandbox();
  box.write(
    "old/log",
    times(4, (id) => record(message(id), id, { conversation_id: "c" })),
  );
  box.write(
    "new/log",
    times(20, (id) => record(message(id), id)),
  );
  expect(await box.run(["check", "new", "--baseline", "old", "--max-increase", "10"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Log conversation_id on both sides"),
  });
});

test("success makes no claim on the cost of an arm whose logs drop the advisor", async () => {
  const [known, hidden] = [arm("a", outcomes(20, 100), { tool: {} }), arm("b", outcomes(80, 100), { tool: {} })];
  const spans = hidden.map(({ log }) => chatSpan(log.response, { "gen_ai.conversation.id": log.conversation_id }));
  const ledger = await ledgerWith(logsOf(known));
  await ledger.add([tracesExport(spans)], { defaults: { tags: { arm: "b" } } });
  await addScores(ledger, scoresOf(known, hidden));
  const { verdict } = await ledger.ask("success", { by: "tag:arm" });
  expect(verdict).toContain("60 points");
  expect(verdict).not.toMatch(/\$/);
});

test("success says in its verdict that most of an arm has no score", async () => {
  const [whole, partial] = [arm("a", outcomes(50, 100)), arm("b", outcomes(100, 100), { tool: {} })];
  const ledger = await scoredLedger(whole, partial.slice(0, 30));
  await ledger.add(logsOf(partial));
  expect((await ledger.ask("success")).verdict).toMatch(/70 .*no score/);
});

test("anomalies say what could hide one: an unpriced flood, or ten silent days", async () => {
  pretendItIs(at(22, 12));
  const flood = JSON.parse(
    JSON.stringify(traffic(22, { conversations: 100, name: "flood" })).replace(/claude-\w+-5/g, "house"),
  );
  const [calm, flooded] = [await ledgerWith(weeks(23)), await ledgerWith(weeks(23), flood)];
  expect(await calm.ask("anomalies")).toMatchObject({ all_clear: true });
  expect(await flooded.ask("anomalies")).toMatchObject({
    all_clear: false,
    verdict: expect.stringContaining("300 unpriced responses"),
  });
  pretendItIs(at(32, 12));
  expect(await calm.ask("anomalies")).toMatchObject({ all_clear: false, verdict: expect.stringContaining("10 days") });
});

const loop = (index, options) => traffic(index, { name: "loop", conversations: 1, responses: 90, ...options });

test.each([
  ["in a new team", [...weeks(22), ...loop(21, { team: "new" })], ["loop-21-0"]],
  ["in the log's first week", [...weeks(22), ...loop(2)], ["loop-2-0"]],
  ["twice in a day", [...weeks(22), ...loop(21, { conversations: 2 })], ["loop-21-0", "loop-21-1"]],
  ["across midnight", [...weeks(23), ...loop(21, { start: at(22) - 45_000 })], ["loop-21-0"]],
])("a runaway %s is named once, with its whole cost", async (_, log, names) => {
  const { anomalies } = await (await ledgerWith(log)).ask("anomalies");
  expect(anomalies.toSorted((a, b) => a.value.localeCompare(b.value))).toMatchObject(
    names.map((value) => ({ kind: "runaway", value, cause: expect.stringContaining("$20.34") })),
  );
});

test("plans cannot judge a team whose advisor has no price", async () => {
  const calls = times(60, (id) => record(advised(id, { advisor: "house" }), id, { conversation_id: `c${id}` }));
  expect(await (await ledgerWith(calls)).ask("recommendations")).toMatchObject({
    verdict: expect.stringMatching(/^Cannot judge.*60 unpriced/),
    is_judged: false,
  });
});

test("the cache report gives the saving of an uncached team whose requests are 20 minutes apart", async () => {
  const turns = times(60, (id) =>
    record(message(id, counts(50_000 + 200 * id, 100)), 20 * id, { conversation_id: "c", request: requestWith() }),
  );
  expect((await (await ledgerWith(turns)).ask("cache")).verdict).toMatch(/would have saved \$\d/);
});

test.each([30, 26_000])(
  "a response dated %i days ahead keeps its spend, and moves no period, plan or anomaly",
  async (days) => {
    pretendItIs(at(22, 12));
    const log = weeks(23, () => ({ isCached: false }));
    const [right, wrong] = [
      await ledgerWith(log),
      await ledgerWith(log, [{ timestamp: new Date(at(22 + days)).toISOString(), response: message("ahead") }]),
    ];
    async function judged(ledger) {
      const [overview, plans, { anomalies }, { dated }] = await Promise.all(
        ["overview", "recommendations", "anomalies", "contents"].map((name) => ledger.ask(name)),
      );
      return { dated, anomalies, plans: plans.verdict, news: overview.news.current, days: overview.series.length };
    }
    expect(await judged(wrong)).toEqual(await judged(right));
    const total = await wrong.total();
    expect((total.cost_usd - (await right.total()).cost_usd).toFixed(3)).toBe("0.003");
    expect(total.gaps).toMatchObject([{ what: "1 response dated after today" }]);
  },
);

test("a bill's row in 2099 does not stretch its period", async () => {
  const ledger = await ledgerWith([record(advised(1))]);
  const csv = "usage_date_utc,model,cost_usd\n2026-11-02,Claude Opus 5,0.075\n2099-01-01,Claude Opus 5,1\n";
  await importConsoleCsv(ledger, [Buffer.from(csv)], {});
  expect((await ledger.ask("bill")).to < "2099").toBe(true);
});

test.each([
  ["2026-11-03T04:00:00Z", "2026-11-02"],
  [null, null],
])("days from data_refreshed_at %s on are not yet billed", async (data_refreshed_at, to) => {
  const box = sandbox();
  const anthropic = await box.mock(() => ({ json: { data: [], has_more: false, data_refreshed_at } }));
  await box.run(["bill", "fetch", "--from", "2026-11-01", "--to", "2026-11-05"], {
    ANTHROPIC_BASE_URL: anthropic.url,
    ANTHROPIC_ADMIN_KEY: "k",
  });
  expect([anthropic.requests.length, (await box.json("bill", "show")).to]).toEqual([1, to]);
});

test("subagents whose transcripts are missing stand beside the total until they come", async () => {
  const content = ["a", "b"].map((id) => ({ type: "tool_use", id: `toolu_${id}`, name: "Agent", input: {} }));
  const ledger = await ledgerWith([transcriptLine(message(1, undefined, { content, stop_reason: "tool_use" }))]);
  expect(await ledger.total({ filter: "agent=subagent" })).toMatchObject({ missing_subagents: 2, cost_high_usd: null });
  await ledger.add(["a", "b"].map((agentId) => transcriptLine(message(agentId), 1, { agentId, isSidechain: true })));
  expect((await ledger.total()).gaps).toEqual([]);
});

test("a response with an unpriced advisor is said to be priced in part", async () => {
  const ledger = await ledgerWith([advised("known"), advised("new", { advisor: "house" })]);
  for (const [id, is_partly_priced] of [
    ["msg_known", false],
    ["msg_new", true],
  ])
    expect(await ledger.ask("response", { id })).toMatchObject({ is_partly_priced });
});

test("a rule or a price that changes nothing says so, and a new budget takes no name in use", async () => {
  const ledger = await ledgerWith();
  await ledger.add([record(message(1), 0, { tags: { team: "ads" } })], { defaults: { user: "u1" } });
  await ledger.add([record(message(2))], { defaults: { user: "u2" } });
  const assign = (user) => ledger.act("assignTeam", { team: "search", filter: `user=${user}` });
  const price = (model) => ledger.act("setPrice", { model, input: 1, cache_read: 0.1, output: 5 });
  const results = [
    await assign("u1"),
    await assign("u2"),
    await price("claude-sonet-5"),
    await price("claude-sonnet-5"),
  ];
  expect(results.map((result) => Boolean(result.changes_nothing))).toEqual([true, false, true, false]);
  const add = (monthly_usd) => ledger.act("setBudget", { name: "b", monthly_usd, only_new: true });
  await add(5);
  await expect(add(9)).rejects.toThrow("already");
  expect((await ledger.ask("budgets")).budgets).toMatchObject([{ monthly_usd: "5" }]);
});

test("spend that is dated later this month counts once in its budget", async () => {
  const ahead = record(message(1, counts(7_500_000)), 5 * 1440);
  expect(await budgetOn([ahead], { monthly_usd: 20 })).toMatchObject({ spent_usd: "15", may_exceed: false });
});
