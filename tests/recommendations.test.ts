import { describe, expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, requestWith, times, transcriptLine } from "./support/logs";
import { savingInSimulator } from "./support/plans";

const EXECUTOR = "claude-sonnet-5-5";
const ADVISOR = "claude-opus-5-5";
const cached = (read, written, ttl = "5m") =>
  counts(0, 0, {
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    cache_creation: { [`ephemeral_${ttl}_input_tokens`]: written },
  });
const caching = (ttl) => ({ caching: { type: "ephemeral", ttl } });

/** By default well tuned: 12 conversations of one uncached call, $0.06 each, beside a busy executor. */
function traffic({
  conversations = 12,
  calls = () => 1,
  gap = 1,
  tool = () => ({}),
  call = () => ({}),
  model = EXECUTOR,
  advisor = ADVISOR,
  inClaudeCode = false,
} = {}) {
  return times(conversations, (c) =>
    times(calls(c), (n) => {
      const response = advised(`${c}_${n}`, { model, advisor, pass: counts(10, 20_000), ...call(c, n) });
      const minutes = c * 200 + n * gap;
      if (inClaudeCode) return transcriptLine(response, minutes, { sessionId: `s${c}`, agentId: call(c, n).agentId });
      return record(response, minutes, {
        conversation_id: `c${c}`,
        request: requestWith({ model: advisor, ...tool(c, n) }, { model }),
      });
    }),
  ).flat();
}

const offeredOnly = (count, model) =>
  times(count, (id) =>
    record(message(`quiet${id}`, counts(10, 10), { model }), id, {
      request: requestWith({ model: ADVISOR }, { model }),
    }),
  );
const failing = (failures, error, more = {}) =>
  traffic({ conversations: 20, call: (c) => (c % 5 === 0 && c < 5 * failures ? { error, ...more } : {}) });
const cachedChains = (ttl, gap, hits) =>
  traffic({
    calls: () => 4,
    gap,
    tool: () => caching(ttl),
    call: (_, n) => ({ prompt: hits && n ? cached(10_000, 0, ttl) : cached(0, 10_000, ttl) }),
  });
const switching = (conversations) =>
  traffic({ calls: () => 2, tool: (c, n) => (c >= 12 - conversations && n === 0 ? caching("5m") : {}) });
const lopsided = (busy, stop_reason) =>
  traffic({ conversations: 10, calls: (c) => (c === 0 ? busy : 1), gap: 70, call: () => ({ stop_reason }) });
const onPriority = { usage: counts(1, 1, { service_tier: "priority" }) };
const cutOff = (count) =>
  traffic({
    tool: () => ({ max_tokens: 1024 }),
    call: (c) => (c < count ? { stop: "max_tokens", output: 1024 } : { output: 400 }),
  });
const subagents = (count) =>
  traffic({ conversations: 20, inClaudeCode: true, call: (c) => (c < count ? { agentId: "x" } : {}) });

const recommend = async (log) => (await ledgerWith(log)).ask("recommendations");

// kind, traffic that fires it, the saving worked out by hand, and a near miss
test.each(
  [
    ["enable_caching", traffic({ calls: () => 3 }), ["0.792", "0.792"], traffic({ calls: () => 3, gap: 61 })],
    ["change_ttl", cachedChains("1h", 1, true), ["0.36", "0.36"], cachedChains("1h", 10, true)],
    ["change_ttl", cachedChains("5m", 10, false), ["1.368", "1.368"], cachedChains("5m", 1, true)],
    ["disable_caching", cachedChains("5m", 61, false), ["0.48", "0.48"], cachedChains("5m", 1, true)],
    ["steady_caching", switching(2), ["0.356", "0.356"], switching(1)],
    [
      "set_cap",
      traffic({ call: () => ({ output: 4000 }) }),
      ["0.46848", "0.7836"],
      traffic({ call: () => ({ output: 2048 }) }),
    ],
    ["raise_cap", cutOff(3), ["-0.13344", "0"], cutOff(2)],
    [
      "ask_for_brevity",
      traffic({ call: () => ({ output: 2000 }) }),
      ["0.168", "0.216"],
      traffic({ call: () => ({ output: 1800 }) }),
    ],
    ["set_max_uses", lopsided(13, "tool_use"), ["0.6", "0.6"], lopsided(6, "tool_use")],
    ["set_conversation_budget", lopsided(13, "end_turn"), ["0.6", "0.6"], lopsided(6, "end_turn")],
    ["raise_max_uses", failing(3, "max_uses_exceeded"), ["-0.18", "0"], failing(2, "max_uses_exceeded")],
    [
      "self_advising",
      traffic({ model: ADVISOR }),
      ["0.72048", "0.72048"],
      traffic({ model: ADVISOR, conversations: 9 }),
    ],
    [
      "cheaper_advisor",
      traffic({ advisor: "claude-opus-5" }),
      ["0.18", "0.18"],
      traffic({ model: ADVISOR, advisor: "claude-opus-5" }),
    ],
    [
      "advisor_alone",
      traffic({ call: () => ({ pass: counts(1000, 100) }) }),
      // The plan turns the executor's cache on first, which takes $0.0288 from this saving.
      ["0.6672", "0.6672"],
      traffic({ call: () => ({ pass: counts(0, 3000) }) }),
    ],
    ["add_reminder", offeredOnly(20, "claude-haiku-4-5"), [null, null], offeredOnly(20, EXECUTOR)],
    ["seldom_consulted", offeredOnly(20, EXECUTOR), [null, null], offeredOnly(19, EXECUTOR)],
    ["failing_calls", failing(3, "unavailable"), [null, null], failing(2, "unavailable")],
    [
      "cheaper_executor",
      traffic({ model: "claude-opus-5", advisor: "claude-fable-5-2" }),
      ["2.40024", "2.40024"],
      traffic(),
    ],
    ["rate_limits", failing(3, "too_many_requests"), [null, null], failing(2, "too_many_requests")],
    ["overloaded", failing(3, "overloaded"), [null, null], failing(2, "overloaded")],
    ["limit_subagent_advice", subagents(10), ["0", "0.6"], subagents(9)],
  ].map(([kind, ...rest]) => [kind, () => rest]),
)("%s fires with the right amount, and not on a near miss", async (kind, given) => {
  const [fires, saving, nearMiss] = given();
  const found = async (log) => (await recommend(log)).recommendations.filter((one) => one.kind === kind);
  expect((await found(fires)).map((one) => [one.saving_low_usd, one.saving_high_usd])).toEqual([saving]);
  expect(await found(nearMiss)).toEqual([]);
});

test("a well-tuned workload gets nothing, and a small one is told so", async () => {
  expect(await recommend(traffic())).toMatchObject({
    recommendations: [],
    verdict: expect.stringContaining("Nothing to change"),
    is_judged: true,
  });
  expect(await recommend(traffic({ conversations: 3, call: () => ({ output: 9000 }) }))).toMatchObject({
    recommendations: [],
    verdict: expect.stringContaining("Too few"),
    is_judged: false,
  });
});

test("Claude Code is told only what it can change", async () => {
  const { recommendations } = await recommend(
    traffic({ inClaudeCode: true, advisor: "claude-opus-5", calls: () => 3, call: () => ({ output: 4000 }) }),
  );
  expect(recommendations).toMatchObject([{ kind: "cheaper_advisor", change: expect.stringContaining("advisorModel") }]);
});

test("a setting that is in place by now shows as done", async () => {
  const { recommendations, other_steps } = await recommend(
    traffic({
      conversations: 26,
      calls: () => 2,
      gap: 70,
      tool: (c) => (c < 12 ? {} : { max_tokens: 2048 }),
      call: (c) => ({ output: c < 12 ? 5000 : 700 }),
    }),
  );
  expect(recommendations).toEqual([]);
  expect(other_steps).toMatchObject([{ kind: "set_cap", state: "done" }]);
});

test("one call under another setting does not hide a recommendation", async () => {
  const { recommendations } = await recommend(
    traffic({ conversations: 13, tool: (c) => (c < 12 ? {} : { max_tokens: 2048 }), call: () => ({ output: 5000 }) }),
  );
  expect(recommendations.map((one) => one.kind)).toContain("set_cap");
});

test("the reminder is not suggested where the first call comes late", async () => {
  const model = "claude-haiku-4-5";
  const late = [
    ...offeredOnly(7, model).map((line, id) => ({ ...line, response: { ...line.response, id: `msg_early${id}` } })),
    record(advised("late", { model, advisor: ADVISOR }), 9, { request: requestWith({ model: ADVISOR }) }),
  ];
  const { recommendations } = await recommend([
    ...offeredOnly(20, model),
    ...late.map((line) => ({ ...line, conversation_id: "long" })),
  ]);
  expect(recommendations.map((one) => one.kind)).toEqual(["seldom_consulted"]);
});

test("free wins come first, then the largest trade-off, and a filter selects its calls", async () => {
  const ledger = await ledgerWith(traffic({ calls: () => 3, call: () => ({ output: 4000 }) }), [advised("elsewhere")]);
  const { recommendations } = await ledger.ask("recommendations");
  expect(recommendations.map((one) => one.kind)).toEqual(["enable_caching", "set_cap", "ask_for_brevity"]);
  expect((await ledger.total({ filter: recommendations[0].filter })).advisor_calls).toBe(36);
});

describe("a plan", () => {
  const cutOffAndCached = traffic({
    tool: () => ({ max_tokens: 1024, ...caching("1h") }),
    call: (c) => ({
      prompt: cached(0, 10_000, "1h"),
      ...(c < 4 ? { stop: "max_tokens", output: 1024 } : { output: 400 }),
    }),
  });

  test("offers only what changes to copy", async () => {
    const { plans, recommendations } = await recommend(cutOffAndCached);
    expect(plans.map((plan) => plan.definition.map(({ text }) => JSON.parse(text)))).toEqual([[{ caching: null }]]);
    const raised = recommendations.find((one) => one.kind === "raise_cap");
    expect(raised).toMatchObject({ type: "trade_off", setting: "max_tokens", from: 1024, to: 2048 });
    expect(JSON.parse(raised.change)).toEqual({ max_tokens: 2048 });
  });

  test("saves per 30 days, and plans add up to the headline", async () => {
    const ofTeam = (team, conversations) =>
      traffic({ conversations, calls: () => 3 }).map((line) => ({
        ...line,
        conversation_id: team + line.conversation_id,
        tags: { team },
        response: JSON.parse(JSON.stringify(line.response).replace(/"(msg|srvtoolu)_/g, `"$1_${team}`)),
      }));
    // Each conversation saves $0.066, and the window has 7 days.
    const result = await recommend([...ofTeam("a", 24), ...ofTeam("b", 16)]);
    expect(result.plans.map((plan) => [plan.team, plan.saving_usd, plan.monthly_saving_usd])).toEqual([
      ["a", "1.584", "6.79"],
      ["b", "1.056", "4.53"],
    ]);
    expect(result).toMatchObject({ monthly_saving_usd: "11.32", verdict: expect.stringContaining("$11.32 a month") });
  });

  test("gives undated logs no monthly figure", async () => {
    const result = await recommend(traffic({ calls: () => 3 }).map(({ timestamp: _, ...line }) => line));
    expect(result).toMatchObject({ saving_usd: "0.792", monthly_saving_usd: null });
  });

  test("prices a call limit on top of the caching that it turns on", async () => {
    const { recommendations } = await recommend(
      traffic({ conversations: 10, calls: (c) => (c === 0 ? 13 : 1), call: () => ({ stop_reason: "tool_use" }) }),
    );
    // Ten calls are dropped, each of which would by then read its prompt for $0.002 and write $0.02 of advice.
    expect(recommendations.find((one) => one.kind === "set_max_uses").saving_low_usd).toBe("0.22");
  });

  test.each([
    [
      "caching, a cap and another advisor",
      traffic({ advisor: "claude-opus-5", calls: () => 3, call: () => ({ output: 4000 }) }),
    ],
    ["a raised cap", cutOffAndCached],
    ["a limit", traffic({ conversations: 10, calls: (c) => (c === 0 ? 13 : 1) })],
    ["the advisor alone", [...traffic({ call: () => ({ pass: counts(1000, 100) }) }), ...offeredOnly(5, EXECUTOR)]],
    [
      "settings that changed",
      traffic({
        conversations: 24,
        calls: () => 3,
        tool: (c) => (c < 12 ? { max_tokens: 4096 } : {}),
        call: () => ({ output: 4000 }),
      }),
    ],
  ])("and its simulators find the same dollars for %s", async (_, log) => {
    const ledger = await ledgerWith(log);
    const simulated = (await ledger.ask("recommendations")).recommendations.filter((one) => one.simulator);
    expect(simulated.length).toBeGreaterThan(1);
    for (const one of simulated)
      expect([one.kind, await savingInSimulator(ledger, one)]).toEqual([
        one.kind,
        [one.saving_low_usd, one.saving_high_usd],
      ]);
  });

  test("for an earlier period is judged by that period alone", async () => {
    const earlier = traffic({ conversations: 18, call: () => ({ output: 5000 }) });
    const later = traffic({ conversations: 45, tool: () => ({ max_tokens: 2048 }) }).slice(25);
    const planOf = async (...logs) => (await ledgerWith(...logs)).ask("recommendations", { to: "2026-11-04" });
    const alone = await planOf(earlier);
    expect(alone.recommendations.map((one) => one.kind)).toContain("set_cap");
    expect(await planOf(earlier, later)).toEqual(alone);
  });

  test("keeps both arms of an experiment", async () => {
    const { recommendations } = await recommend(
      traffic({ conversations: 40, tool: (c) => (c % 2 ? { max_tokens: 4096 } : {}), call: () => ({ output: 4000 }) }),
    );
    expect(recommendations.find((one) => one.kind === "ask_for_brevity").saving_low_usd).toBe("1.12");
  });

  test("that a link no longer names is refused", async () => {
    const ledger = await ledgerWith(traffic());
    await expect(ledger.ask("cap", { recommendation: "gone" })).rejects.toThrow("No plan");
  });
});

test("failing calls come first, however few were answered", async () => {
  const { verdict, recommendations } = await recommend(
    traffic({ conversations: 10, call: (c) => (c ? { error: "unavailable" } : {}) }),
  );
  expect(verdict).toMatch(/^Advisor calls are failing/);
  expect(recommendations[0]).toMatchObject({
    type: "fault",
    evidence: expect.stringContaining("9 of 10 advisor calls (90%)"),
  });
});

test("another advisor is a trade-off, which many calls give no confidence", async () => {
  const { recommendations, saving_usd } = await recommend(traffic({ conversations: 120, advisor: "claude-opus-5" }));
  expect(saving_usd).toBe("0");
  expect(recommendations).toMatchObject([
    {
      kind: "cheaper_advisor",
      type: "trade_off",
      confidence: "low",
      setting: "advisor_model",
      from: "claude-opus-5",
      to: ADVISOR,
    },
  ]);
});

test("a Fable executor in Claude Code is offered only advisors that it applies", async () => {
  const offered = async (inClaudeCode) =>
    (
      await recommend(traffic({ inClaudeCode, model: "claude-fable-5", advisor: "claude-fable-5" }))
    ).recommendations.find((one) => one.kind === "cheaper_advisor").to;
  expect([await offered(true), await offered(false)]).toEqual(["claude-fable-5-2", ADVISOR]);
});

test("advice follows what Anthropic offers today", async () => {
  const adviceOn = async (log) => JSON.stringify((await recommend(log)).recommendations);
  expect(await adviceOn(failing(3, "overloaded", onPriority))).toMatch(/^(?!.*priority).*overloaded/i);
  expect(await adviceOn(lopsided(13, "end_turn"))).toMatch(/maxAdvisorCalls: 3.*--max-advisor-calls 3/);
  expect(await adviceOn(offeredOnly(20, "claude-haiku-5-5"))).toMatch(/^(?!.*add_reminder).*seldom_consulted/);
  const threads = times(12, (id) => ({
    type: "session_thread",
    id: `sthr_${id}`,
    session_id: `sesn_${id}`,
    created_at: "2026-11-02T10:00:00Z",
  })).flatMap((thread) => [
    { ...thread, parent_thread_id: null, agent: { type: "agent", model: { id: EXECUTOR } }, usage: counts(100, 100) },
    {
      ...thread,
      id: `${thread.id}a`,
      parent_thread_id: thread.id,
      agent: { type: "advisor", model: "claude-opus-5" },
      usage: counts(10_000, 1000),
    },
  ]);
  const { recommendations } = await recommend(threads);
  expect(JSON.parse(recommendations[0].change)).toEqual({
    multiagent: { advisor: { type: "enabled", model: ADVISOR } },
  });
});
