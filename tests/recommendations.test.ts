import { expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, requestWith, times, transcriptLine } from "./support/logs";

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
      const minutes = c * 600 + n * gap;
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
    ["steady_caching", switching(2), ["0.056", "0.056"], switching(1)],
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
    ["self_advising", traffic({ model: ADVISOR }), ["0", "0.72"], traffic({ model: ADVISOR, conversations: 9 })],
    [
      "cheaper_advisor",
      traffic({ advisor: "claude-opus-5" }),
      ["0.18", "0.18"],
      traffic({ model: ADVISOR, advisor: "claude-opus-5" }),
    ],
    [
      "advisor_alone",
      traffic({ call: () => ({ pass: counts(1000, 100) }) }),
      ["0.696", "0.696"],
      traffic({ call: () => ({ pass: counts(0, 3000) }) }),
    ],
    ["add_reminder", offeredOnly(20, "claude-haiku-4-5"), [null, null], offeredOnly(20, EXECUTOR)],
    ["seldom_consulted", offeredOnly(20, EXECUTOR), [null, null], offeredOnly(19, EXECUTOR)],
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
  });
  expect(await recommend(traffic({ conversations: 3, call: () => ({ output: 9000 }) }))).toMatchObject({
    recommendations: [],
    verdict: expect.stringContaining("Too few"),
  });
});

test("Claude Code is told only what it can change", async () => {
  const { recommendations } = await recommend(
    traffic({ inClaudeCode: true, advisor: "claude-opus-5", calls: () => 3, call: () => ({ output: 4000 }) }),
  );
  expect(recommendations).toMatchObject([{ kind: "cheaper_advisor", change: expect.stringContaining("advisorModel") }]);
});

test("a setting that is in place by now is not recommended", async () => {
  const { recommendations } = await recommend(
    traffic({
      conversations: 24,
      tool: (c) => (c < 12 ? {} : { max_tokens: 2048 }),
      call: (c) => ({ output: c < 12 ? 5000 : 700 }),
    }),
  );
  expect(recommendations).toEqual([]);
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

test("the largest saving comes first, and its filter selects its calls", async () => {
  const ledger = await ledgerWith(traffic({ calls: () => 3, call: () => ({ output: 4000 }) }), [advised("elsewhere")]);
  const { recommendations } = await ledger.ask("recommendations");
  expect(recommendations.map((one) => one.kind)).toEqual(["set_cap", "ask_for_brevity", "enable_caching"]);
  expect((await ledger.total({ filter: recommendations[0].filter })).advisor_calls).toBe(36);
});
