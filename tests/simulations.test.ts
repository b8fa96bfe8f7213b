import { describe, expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { advised, counts, record, requestWith, times, transcriptLine } from "./support/logs";

/** One conversation, from [minutes, prompt] pairs. */
const chain = (calls, options = {}) =>
  calls.map(([minutes, prompt], id) =>
    record(advised(id, { prompt: counts(prompt), output: 0, ...options }), minutes, { conversation_id: "c" }),
  );
const simulate = async (name, log, options = {}) => (await ledgerWith(log)).ask(name, options);

describe("caching", () => {
  test.each([
    [
      "two calls that grow fast",
      [
        [0, 10_000],
        [1, 40_000],
      ],
      "0.25",
      "0.255",
      "off",
    ],
    [
      "a third call",
      [
        [0, 10_000],
        [1, 40_000],
        [2, 70_000],
      ],
      "0.6",
      "0.4625",
      "5m",
    ],
    [
      "gaps past five minutes",
      [
        [0, 10_000],
        [6, 10_000],
        [12, 10_000],
      ],
      "0.15",
      "0.1875",
      "1h",
    ],
    [
      "a prompt that shrank",
      [
        [0, 10_000],
        [1, 8000],
      ],
      "0.09",
      "0.1125",
      "off",
    ],
    [
      "prompts under the minimum",
      [
        [0, 500],
        [1, 500],
      ],
      "0.005",
      "0.005",
      "off",
    ],
  ])("replays %s", async (_, calls, off, short, best) => {
    expect(await simulate("caching", chain(calls))).toMatchObject({
      best,
      conclusive: true,
      scenarios: { off: { cost_usd: off }, "5m": { cost_usd: short } },
    });
  });

  test("builds chains on whole conversations, and counts only the period", async () => {
    const result = await simulate(
      "caching",
      chain([
        [839, 10_000],
        [841, 10_000],
      ]),
      { from: "2026-11-03" },
    );
    expect(result).toMatchObject({ calls: 1, scenarios: { "5m": { hits: 1, cost_usd: "0.005" } } });
  });

  test("a compaction ends a chain, and Claude Code's part of a saving stands apart", async () => {
    const compaction = {
      parentUuid: null,
      type: "system",
      subtype: "compact_boundary",
      sessionId: "s1",
      timestamp: "2026-11-02T10:01:30Z",
    };
    const { scenarios } = await simulate("caching", [
      ...times(3, (id) => transcriptLine(advised(id, { output: 0 }), id)),
      compaction,
    ]);
    expect(scenarios["5m"]).toEqual({
      hits: 1,
      cost_usd: "0.13",
      saving_usd: "0.02",
      saving_without_setting_usd: "0.02",
    });
  });

  test("cannot tell without conversations", async () => {
    expect(await simulate("caching", [advised("a"), advised("b")])).toMatchObject({
      conclusive: false,
      verdict: expect.stringContaining("conversation_id"),
    });
  });

  test("the calculator needs no data", async () => {
    const { curve, break_even_calls } = await simulate("calculator", [], {
      model: "claude-opus-5",
      first_prompt: 10_000,
      growth: 30_000,
      gap_seconds: 60,
    });
    expect([curve[2].off_usd, curve[2].ttl_5m_usd, break_even_calls["5m"]]).toEqual(["0.6", "0.4625", 3]);
  });
});

describe("the cap", () => {
  test.each([
    ["no cap", {}, 5000, 2048, ["0.018375", "0.0512", 1]],
    ["a cap between the measured ones", {}, 5000, 1536, ["0.0145", "0.0384", 1]],
    ["short advice", {}, 400, 2048, ["0.01", "0.01", 0]],
    ["a raised cap", { max_tokens: 1024 }, 1000, 2048, ["0.025", "0.05", 0]],
  ])("gives a range for %s", async (_, tool, output, max_tokens, expected) => {
    const result = await simulate(
      "cap",
      [{ request: requestWith(tool), response: advised("a", { prompt: counts(0), output }) }],
      { max_tokens },
    );
    expect([result.cost_low_usd, result.cost_high_usd, result.calls_over_cap]).toEqual(expected);
  });

  test("refuses a cap that the API would", () =>
    expect(simulate("cap", [], { max_tokens: 1023 })).rejects.toThrow("1024"));
});

test.each([
  [{ max_uses: 2 }, 2],
  [{ per_conversation: 4 }, 2],
  [{ max_uses: 1, per_conversation: 2 }, 4],
  [{ max_uses: 2, per_conversation: 3 }, 3],
])("with two turns of three calls, %j drops %i", async (limits, dropped) => {
  const log = times(6, (id) =>
    record(advised(id, { stop_reason: id === 2 ? "end_turn" : "tool_use" }), id, { conversation_id: "c" }),
  );
  const result = await simulate("uses", log, limits);
  expect([
    result.calls_dropped,
    Number(result.saving_usd),
    result.curve[1].max_uses_dropped,
    result.curve[3].per_conversation_dropped,
  ]).toEqual([dropped, (dropped * 75) / 1000, 2, 2]);
});

describe("other models", () => {
  test.each([
    [{ advisor: "claude-opus-5-5" }, "0.066"],
    [{ executor: "claude-haiku-4-5" }, "0.078"],
    [{ advisor_alone: true }, "0.01"],
  ])("%j", async (swap, cost_usd) =>
    expect(await simulate("otherModels", [advised("a")], swap)).toMatchObject({ logged_usd: "0.081", cost_usd }),
  );

  test("warns of the tokenizer change, and refuses a pair that the API would", async () => {
    expect((await simulate("otherModels", [advised("a")], { executor: "claude-haiku-4-5" })).warnings).toHaveLength(1);
    await expect(simulate("otherModels", [advised("a")], { advisor: "claude-haiku-4-5" })).rejects.toThrow("refuses");
  });
});

test("a change of settings is dated, and set against its prediction", async () => {
  const call = (id, tool, output) => record(advised(id, { output }), id * 144, { request: requestWith(tool) });
  const log = [
    ...times(20, (id) => call(id, {}, 4000)),
    ...times(20, (id) => call(20 + id, { max_tokens: 2048 }, 800)),
  ];
  expect((await simulate("changes", log)).changes).toMatchObject([
    {
      day: "2026-11-04",
      per_call_before_usd: "0.15",
      predicted_low_usd: "0.068375",
      predicted_high_usd: "0.1012",
      per_call_after_usd: "0.07",
      result: "as_predicted",
    },
  ]);
  const arms = times(40, (id) => call(id, id % 2 ? {} : { max_tokens: 2048 }, 800));
  expect((await simulate("changes", arms)).changes).toEqual([]);
});

test("a comparison puts a change on the one factor that moved", async () => {
  const log = [
    record(advised("a"), 0, { tags: { arm: "a" } }),
    record(advised("b", { output: 3000 }), 0, { tags: { arm: "b" } }),
  ];
  const { parts } = await simulate("compare", log, { filter: "tag:arm=b", vs_filter: "tag:arm=a" });
  expect(parts.filter((part) => part.change_usd !== "0")).toEqual([{ part: "advice_length", change_usd: "0.05" }]);
});
