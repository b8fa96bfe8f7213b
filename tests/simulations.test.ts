import { describe, expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, requestWith, times, transcriptLine } from "./support/logs";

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
  expect(parts.filter((part) => part.change_usd !== "0")).toMatchObject([
    { part: "advice_length", change_usd: "0.05" },
  ]);
});

describe("a verdict", () => {
  const ttl = { caching: { type: "ephemeral", ttl: "5m" } };
  const cached = (n) => counts(0, 0, { [n ? "cache_read_input_tokens" : "cache_creation_input_tokens"]: 10_000 });
  /** Twenty conversations, half a day apart. */
  const conversations = (calls, isCached, promptOf = cached) =>
    times(20, (c) =>
      times(calls, (n) =>
        record(advised(`${c}_${n}`, isCached(c) ? { prompt: promptOf(n) } : {}), c * 720 + n, {
          conversation_id: `c${c}`,
          request: requestWith(isCached(c) ? ttl : {}),
        }),
      ),
    ).flat();

  test.each([
    ["Leave caching as it is", 3, () => true],
    ["Leave caching as it is", 1, () => false],
    ["5m TTL: that is done", 10, (c) => c >= 10],
    ["Turn on advisor caching", 3, (c) => c < 10],
    ["Turn advisor caching off", 1, (c) => c >= 10],
  ])("on caching is the plan's own: %s", async (verdict, calls, isCached) => {
    const ledger = await ledgerWith(conversations(calls, isCached));
    expect(await ledger.ask("caching")).toMatchObject({ calls: 20 * calls, verdict: expect.stringContaining(verdict) });
    const { recommendations } = await ledger.ask("recommendations", { from: "2026-11-01" });
    expect(recommendations.some((one) => one.simulator === "caching")).toBe(verdict.startsWith("Turn"));
  });

  test("on the cap counts the calls that it cuts off already", async () => {
    const log = times(40, (id) =>
      record(advised(id, id < 12 ? { output: 1024, stop: "max_tokens" } : { output: 400 }), id, {
        request: requestWith({ max_tokens: 1024 }),
      }),
    );
    expect(await simulate("cap", log, { max_tokens: 1024 })).toMatchObject({
      calls_cut_off: 12,
      verdict: "The cap is 1,024 already, and it cut off 12 of 40 calls.",
    });
    expect(await simulate("cap", log, { max_tokens: 2048 })).toMatchObject({
      calls_cut_off: 0,
      calls_of_unknown_length: 12,
      verdict: expect.stringMatching(/ more, and 12 calls cut off at a lower cap would have had more room/),
    });
  });

  test("is withheld where the logs or the filter cannot give one", async () => {
    expect(await simulate("otherModels", [advised("a")], { filter: "role=advisor" })).toMatchObject({
      conclusive: false,
      verdict: expect.stringContaining("Cannot tell"),
      baselines: [{ cheaper: null }],
    });
    expect((await simulate("caching", [advised("a"), advised("b")])).by_model).toMatchObject([{ conclusive: false }]);
  });

  test("on the replay's fit can fail, and is not given for the sample", async () => {
    const ledger = await ledgerWith(conversations(3, () => true));
    expect((await ledger.ask("caching")).model_error).toMatchObject({ fits: true, error: 0 });
    expect((await ledger.ask("caching", { data: "sample" })).model_error).toBeNull();
    const neverRead = await simulate(
      "caching",
      conversations(
        3,
        () => true,
        () => cached(0),
      ),
    );
    expect(neverRead).toMatchObject({
      model_error: { fits: false },
      verdict: expect.stringContaining("Turn advisor caching off"),
    });
  });
});

test("the break-even does not depend on which lengths the logs happen to hold", async () => {
  const long = chain(times(12, (n) => [n, 10_000 + n * 30_000]));
  const { break_even } = await simulate("caching", [...long, record(advised("lone"), 0, { conversation_id: "d" })]);
  expect(break_even).toEqual({ calls: 3, ttl: "5m" });
});

test("a definition says whose settings it has", async () => {
  const ofTeam = (team, id, tool) => record(advised(id), 0, { tags: { team }, request: requestWith(tool) });
  const log = [ofTeam("search", 1, { max_uses: 2 }), ofTeam("search", 2, { max_uses: 2 }), ofTeam("ads", 3, {})];
  for (const name of ["cap", "caching", "uses"])
    expect(await simulate(name, log)).toMatchObject({
      tool: { max_uses: 2 },
      tool_workload: "search: sonnet-5 → opus-5",
    });
  expect((await simulate("cap", [transcriptLine(advised("a"))])).tool_workload).toBeNull();
});

test("where workloads differ, the caching verdict says so, and the definition is that of one that gains", async () => {
  const call = (team, id, conversation_id) =>
    record(advised(`${team}${id}`, { prompt: counts(100_000) }), id, { conversation_id, tags: { team } });
  const log = [...times(10, (id) => call("long", id, "c")), ...times(12, (id) => call("lone", id, `c${id}`))];
  expect(await simulate("caching", log)).toMatchObject({
    verdict: expect.stringMatching(/^Turn on advisor caching with the 5m TTL in long: /),
    tool_workload: "long: sonnet-5 → opus-5",
  });
});

test("the advisor alone is set against the pair's cost, and not against unrelated spend", async () => {
  const verdictOn = async (...others) => (await simulate("otherModels", [advised("a"), ...others])).verdict;
  expect(await verdictOn(message("unrelated", counts(1_000_000)))).toBe(await verdictOn());
});

test("models are taken as the pages name them", async () => {
  expect(await simulate("otherModels", [advised("a")], { executor: "opus-5-5" })).toMatchObject({
    executor: "claude-opus-5-5",
    cost_usd: "0.087",
  });
  expect((await simulate("calculator", [], { model: "opus-5" })).model).toBe("claude-opus-5");
  await expect(simulate("calculator", [], { model: "opus-99" })).rejects.toThrow("no price");
});

test("a simulator answers anew once the logs or the prices change", async () => {
  const ledger = await ledgerWith([advised("a")]);
  const cost = async () => (await ledger.ask("cap")).logged_usd;
  expect(await cost()).toBe("0.075");
  await ledger.add([advised("b")]);
  expect(await cost()).toBe("0.15");
  await ledger.act("setDiscount", { percent: "50" });
  expect(await cost()).toBe("0.075");
});

describe("a change's saving", () => {
  /** A cap of 2,048 is predicted to save $0.001625 of $0.07 a call at most. */
  const capped = (output, prompt = 10_000) =>
    times(40, (id) =>
      record(advised(id, id < 20 ? { output: 800 } : { output, prompt: counts(prompt) }), id * 144, {
        request: requestWith(id < 20 ? {} : { max_tokens: 2048 }),
      }),
    );

  test.each([
    ["as_predicted", 735, 10_000],
    ["as_predicted", 735, 30_000],
    ["dearer_than_predicted", 900, 10_000],
    ["cheaper_than_predicted", 300, 10_000],
  ])("is %s with advice of %d tokens and prompts of %d", async (result, output, prompt) =>
    expect((await simulate("changes", capped(output, prompt))).changes).toMatchObject([{ result }]),
  );

  test("is that of the chosen period, with the days to compare", async () => {
    const ledger = await ledgerWith(capped(735));
    expect((await ledger.ask("changes", { to: "2026-11-03" })).changes).toEqual([]);
    expect((await ledger.ask("changes", { from: "2026-11-05" })).changes).toMatchObject([
      { calls_after: 14, saving_usd: "0.02275" },
    ]);
    expect((await ledger.ask("changes", { from: "2026-11-04" })).changes).toMatchObject([
      {
        calls_before: 20,
        before_from: "2026-11-02",
        before_to: "2026-11-03",
        day: "2026-11-04",
        after_to: "2026-11-05",
      },
    ]);
  });
});

test("each effort has its cost", async () => {
  const at = (effort, id, output) => transcriptLine(advised(id, { output }), 0, { sessionId: `s${id}`, effort });
  const { by_effort } = await simulate("patterns", [at("high", 1, 3000), at("high", 2, 1000), at("low", 3, 1000)]);
  expect(by_effort).toMatchObject([
    { effort: "high", cost_usd: "0.212", advisor_usd: "0.2", per_conversation_usd: "0.106" },
    { effort: "low", cost_usd: "0.081" },
  ]);
});

test("calls without an effort have a row of their own, unless no call has one", async () => {
  const plain = transcriptLine(advised(1), 0, { sessionId: "s1" });
  const { by_effort } = await simulate("patterns", [
    plain,
    transcriptLine(advised(2), 0, { sessionId: "s2", effort: "low" }),
  ]);
  expect(Object.fromEntries(by_effort.map(({ effort, calls }) => [effort, calls]))).toEqual({ low: 1, null: 1 });
  expect((await simulate("patterns", [plain])).by_effort).toEqual([]);
});

test("a verdict says how much of a saving can be had, where Claude Code has some of it", async () => {
  // Each call costs $0.075, and the limit drops the second of each conversation.
  const api = times(2, (id) => record(advised(`a${id}`), id, { conversation_id: "c" }));
  const claudeCode = times(2, (id) => transcriptLine(advised(`b${id}`), id));
  const verdictOn = async (log) => (await simulate("uses", log, { per_conversation: 1 })).verdict;
  expect(await verdictOn(api)).toMatch(/saving \$0\.08 \(50% of \$0\.15\)\.$/);
  expect(await verdictOn([...api, ...claudeCode])).toContain(
    "(50% of $0.30). Without Claude Code and Managed Agents, which have no such setting, it saves $0.08.",
  );
  expect(await verdictOn(claudeCode)).toContain("no such setting, it saves nothing.");
});

test("a cap's verdict gives the range that is left without Claude Code", async () => {
  // A cap of 2,048 saves 1,952 to 3,265 of each call's 4,000 tokens, at $25 a million.
  const api = [record(advised("a", { output: 4000 }), 0)];
  const claudeCode = [transcriptLine(advised("b", { output: 4000 }), 0)];
  const alone = await simulate("cap", api, { max_tokens: 2048 });
  const [, range] = /would have saved (\$\S+ to \$[\d.]+),/.exec(alone.verdict);
  expect(range).toBe("$0.05 to $0.08");
  expect(alone.verdict).not.toContain("Claude Code");
  const { verdict } = await simulate("cap", [...api, ...claudeCode], { max_tokens: 2048 });
  expect(verdict).toContain(`no such setting, it saves ${range}.`);
  expect(verdict).not.toContain(`would have saved ${range}`);
});
