import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { ledgerWith } from "./support/ledger";
import { counts, message, record, SECRET, sse, streamEvents, times } from "./support/logs";
import { holds } from "./support/properties";
import { storedText } from "./support/stored";
import { chatSpan, event, logsExport, requestEvent, tracesExport } from "./support/telemetry";
import { asSession, thread, toolBlock } from "./support/threads";

const costsOf = ({ origins }) => Object.fromEntries(origins.map((row) => [row.tool ?? row.origin, row.cost_usd]));
const contextOf = async (log, options = {}) => (await ledgerWith(log)).ask("context", options);

describe("spend by origin", () => {
  // At $2 a million, and the advisor's $5. The step that consults has two passes and a call, each of 50,000 tokens.
  const steps = [
    [10_000, ["Read"], { output: 1000 }],
    [31_000, ["mcp__db__query", "mcp__db__schema"]],
    [50_000, [], { consults: true }],
    [52_000],
  ];

  test("each part pays for every request that carries it", async () => {
    const context = await contextOf(thread("c", steps));
    expect(costsOf(context)).toEqual({
      start: "0.15",
      own_output: "0.013",
      Read: "0.26",
      mcp__db__query: "0.1045",
      mcp__db__schema: "0.1045",
      user: "0.004",
      output: "0.01",
    });
    expect(context.servers).toMatchObject([{ server: "db", cost_usd: "0.209", advisor_usd: "0.095" }]);
    expect(context.additions[0]).toMatchObject({
      conversation: "c",
      step: 2,
      tool: "Read",
      tokens: 20_000,
      requests: 5,
    });
    expect(context.verdict).toContain("Results of Read were 40% of the bill: carried through 5 requests");
  });

  test("an addition's step is where its conversation shows it, and the chart's stacks are the prompts", async () => {
    const { timeline, prompts } = await (await ledgerWith(thread("c", steps))).ask("conversation", { id: "c" });
    expect(timeline[1]).toMatchObject({ added_tools: ["Read"], added_tokens: 20_000 });
    for (const { step, ...parts } of prompts)
      expect(Object.values(parts).reduce((a, b) => a + b)).toBe(timeline[step - 1].prompt_tokens);
  });

  test("a period splits only its own requests, by all that came before them", async () => {
    const log = thread("c", [
      [10_000, ["Read"]],
      [30_000, [], { pause: 1440 }],
    ]);
    expect(costsOf(await contextOf(log, { from: "2026-11-03" }))).toEqual({ start: "0.02", Read: "0.04" });
  });

  test("a prompt that shrinks scales its parts, and one that halves starts from a summary", async () => {
    const log = thread("c", [[10_000, ["Read"]], [100_000], [80_000], [15_000]]);
    expect(costsOf(await contextOf(log))).toEqual({ start: "0.076", Read: "0.324", summary: "0.01" });
  });

  test("a log without its tools says so, until it is imported with them", async () => {
    const log = thread("c", [[10_000, ["Read"]], [30_000]]);
    const ledger = await ledgerWith(log.map((line) => ({ ...line, response: { ...line.response, content: [] } })));
    expect(await ledger.ask("context")).toMatchObject({ unnamed_tools_usd: "0.04" });
    expect(await ledger.add(log)).toMatchObject({ responses_new: 0 });
    expect(await ledger.ask("context")).toMatchObject({ unnamed_tools_usd: "0", cost_usd: "0.08" });
  });

  const anyStep = fc.tuple(
    fc.integer({ min: 1, max: 400_000 }),
    fc.array(fc.constantFrom("Read", "Bash", "mcp__a__b"), { maxLength: 3 }),
    fc.record({ consults: fc.boolean(), output: fc.nat(5000), pause: fc.constantFrom(1, 70, 900) }),
  );
  const anyThread = fc.record({
    steps: fc.array(anyStep, { minLength: 1, maxLength: 12 }),
    ttl: fc.constantFrom("", "5m", "1h"),
    model: fc.constantFrom("claude-sonnet-5", "claude-sonnet-4-5", "unpriced"),
    tags: fc.record({ team: fc.constantFrom("a", "b") }),
  });
  const anyQuery = fc.constantFrom(
    {},
    { from: "2026-11-03" },
    { to: "2026-11-02", tz: "Asia/Kolkata" },
    { filter: "role=advisor" },
    { filter: ["team=a", "model=sonnet-5"] },
    { filter: "hour=2026-11-02T10:00" },
  );

  test("the origins and the sizes add up to the total exactly, under any period and filter", () =>
    holds(60, fc.array(anyThread, { minLength: 1, maxLength: 4 }), anyQuery, async (threads, query) => {
      const summed = record(message("s", counts(500, 50, { server_tool_use: { web_search_requests: 2 } })));
      const ledger = await ledgerWith([summed, ...threads.flatMap((one, id) => thread(`c${id}`, one.steps, one))]);
      await ledger.act("setDiscount", { percent: "7.3" });
      const [context, total] = [await ledger.ask("context", query), await ledger.total(query)];
      const sum = (rows, field) => usd(sumMoney(rows, (row) => parseUsd(row[field])));
      for (const rows of [context.origins, context.sizes]) {
        expect([sum(rows, "cost_usd"), sum(rows, "advisor_usd")]).toEqual([total.cost_usd, total.advisor_usd ?? "0"]);
        expect(rows.filter((row) => Number(row.cost_usd) <= 0)).toEqual([]);
      }
    }));
});

describe("the names of tools", () => {
  const blocks = [toolBlock("one", "search"), toolBlock("two", "search"), toolBlock("three", "fetch")];
  const response = message("a", counts(1000, 10), { content: blocks, stop_reason: "tool_use" });
  const { id, model, usage } = response;
  const calls = blocks.map((block) => ({ toolCallId: block.id, toolName: block.name, input: block.input }));
  const flat = blocks.flatMap(({ name, input }, index) => [
    [`gen_ai.completion.0.tool_calls.${index}.name`, name],
    [`gen_ai.completion.0.tool_calls.${index}.arguments`, input],
  ]);
  const step = { response: { id, modelId: model }, usage: { inputTokens: 1000, raw: usage } };
  const converse = {
    output: { message: { content: blocks.map((one) => ({ toolUse: { ...one, toolUseId: one.id } })) } },
  };

  test.each([
    ["a response", [response]],
    ["a stream", sse(streamEvents(response))],
    ["a transcript", asSession([record(response, 0, { conversation_id: "s" })])],
    ["Claude Code's output", [{ type: "assistant", session_id: "s", message: response }]],
    ["the AI SDK's content", [{ ...step, content: calls.map((call) => ({ type: "tool-call", ...call })) }]],
    ["the AI SDK's list of calls", [{ ...step, toolCalls: calls }]],
    ["LangChain", [{ id, content: "", tool_calls: blocks, response_metadata: { model, usage } }]],
    ["a span", [tracesExport([chatSpan(response, { "ai.response.toolCalls": JSON.stringify(calls) })])]],
    ["a span's flat attributes", [tracesExport([chatSpan(response, Object.fromEntries(flat))])]],
    [
      "Bedrock's Converse",
      [
        {
          ...{ schemaType: "ModelInvocationLog", requestId: id, modelId: model },
          output: { outputBodyJson: { ...converse, usage: { inputTokens: 1000, outputTokens: 10 } } },
        },
      ],
    ],
  ])("are kept from %s, and their inputs are not", async (_, log) => {
    const ledger = await ledgerWith(log);
    expect((await ledger.ask("response", { id })).tools).toEqual(["fetch", "search", "search"]);
    expect(await storedText(ledger)).not.toContain(SECRET);
  });

  test("text in place of a name is not kept, and a duration that makes no sense costs no response", async () => {
    const odd = { ...response, content: [toolBlock("x", `please ${SECRET}`)] };
    const ledger = await ledgerWith([
      record(odd, 0, { duration_ms: -4 }),
      record(message("b"), 0, { duration_ms: 812.4 }),
    ]);
    expect(await ledger.ask("response", { id })).toMatchObject({ tools: [], duration_ms: null });
    expect(await ledger.ask("response", { id: "msg_b" })).toMatchObject({ duration_ms: 812 });
    expect(await storedText(ledger)).not.toContain(SECRET);
  });

  describe("in Claude Code's events", () => {
    const log = thread("s1", [[10_000, ["mcp__db__query"]], [30_000]]);
    const request = (index, cost, more = {}) =>
      requestEvent(log[index].response, cost, { query_source: "sdk", ...more }, Date.parse(log[index].timestamp));
    const title = requestEvent(
      message("t", counts(500)),
      0.001,
      { query_source: "title" },
      Date.parse(log[0].timestamp) + 9,
    );
    const requests = [
      logsExport([request(0, 0.02), title, request(1, 0.06, { "skill.name": "custom", duration_ms: 70 })]),
    ];
    const result = { tool_name: "mcp_tool", tool_use_id: "toolu_s1_0_0", request_id: "req_s1_0", tool_input: SECRET };
    const results = [logsExport([event("tool_result", result)])];
    const transcript = asSession(log).map((line) => ({ ...line, attributionSkill: "triage" }));

    test.each([
      ["before", [results, requests]],
      ["after", [requests, results]],
    ])("a result that comes %s its request names its tool, and a side request is no compaction", async (_, logs) => {
      const ledger = await ledgerWith(...logs);
      expect(costsOf(await ledger.ask("context"))).toEqual({ start: "0.04", mcp_tool: "0.04", other: "0.001" });
      expect(await ledger.total()).toMatchObject({ responses: 3, cost_usd: "0.081" });
      expect(await storedText(ledger)).not.toContain(SECRET);
    });

    test("a result names its MCP server and tool where it is set to, and the rest of its parameters are not kept", async () => {
      const tool_parameters = { mcp_server_name: "db", mcp_tool_name: "query", full_command: SECRET };
      const ledger = await ledgerWith(requests, [logsExport([event("tool_result", { ...result, tool_parameters })])]);
      expect((await ledger.ask("context")).servers).toMatchObject([{ server: "db", cost_usd: "0.04" }]);
      expect(await storedText(ledger)).not.toContain(SECRET);
    });

    test("a result alone is no response", async () => {
      expect(await (await ledgerWith(results)).total()).toMatchObject({ responses: 0 });
    });

    test("a transcript's names replace those that events hide", async () => {
      const ledger = await ledgerWith(requests, results, transcript);
      expect(costsOf(await ledger.ask("context"))).toEqual({ start: "0.04", mcp__db__query: "0.04", other: "0.001" });
      expect(await ledger.ask("response", { id: "msg_s1_1" })).toMatchObject({ skill: "triage", duration_ms: 70 });
    });
  });

  test("equal responses under a gateway's one id stay two, though their tools' ids differ", async () => {
    const twins = ["x", "y"].map((call) => ({ ...response, content: [toolBlock(call, "search")] }));
    const ledger = await ledgerWith([...twins, { ...response, usage: counts(7, 7) }]);
    expect(await ledger.total()).toMatchObject({ responses: 3 });
  });
});

test("hours are those of the zone, and one that the clocks repeat is one row", async () => {
  const at = (time, index) => ({ timestamp: time, response: message(index, counts(1_000_000)) });
  const stamps = ["2026-10-25T00:30Z", "2026-10-25T01:30Z", "2026-10-25T02:30Z"];
  const ledger = await ledgerWith([...stamps.map(at), message("undated", counts(500_000))]);
  const tz = "Europe/Paris";
  const expected = [
    { hour: "2026-10-25T02:00", cost_usd: "4" },
    { hour: "2026-10-25T03:00", cost_usd: "2" },
    { hour: null, cost_usd: "1" },
  ];
  for (const report of ["spend", "explore"])
    expect((await ledger.ask(report, { by: "hour", tz })).rows).toMatchObject(expected);
  expect(await ledger.total({ tz, filter: "hour=2026-10-25T02:00" })).toMatchObject({ cost_usd: "4" });
  expect(await ledger.total({ tz: "Asia/Kolkata", filter: "hour=2026-10-25T06" })).toMatchObject({ cost_usd: "2" });
  await expect(ledger.total({ filter: "hour=14" })).rejects.toThrow("Write it like 2026-11-02T14:00");
});

describe("when the advisor is consulted", () => {
  const consults = { consults: true };
  const log = [
    ...thread("both", [
      [1000, ["Edit"], consults],
      [2000, [], consults],
    ]),
    ...thread("late", [
      [1000, ["Edit"]],
      [2000, [], consults],
    ]),
    ...thread("between", [[1000, ["Edit"]], [2000, ["Write"], consults], [3000]]),
    ...thread("reads", [
      [1000, ["save"]],
      [2000, [], consults],
    ]),
  ];

  test("it counts those that wrote, and lists the ones that missed", async () => {
    const { total, missed } = await (await ledgerWith(log)).ask("patterns");
    expect(total).toMatchObject({
      writing_conversations: 3,
      consulted_before_first_write: 1,
      consulted_after_last_write: 2,
      consulted_neither: 1,
      median_wait_share: null,
    });
    expect(missed.map((row) => row.conversation)).toEqual(["between", "late"]);
  });

  test("a conversation that is still running has missed nothing yet", async () => {
    const writingSince = async (minutes) => {
      const timestamp = new Date(Date.now() - minutes * 60_000).toISOString();
      const ledger = await ledgerWith(thread("c", [[1000, ["Edit"]]]).map((line) => ({ ...line, timestamp })));
      return (await ledger.ask("patterns")).total.writing_conversations;
    };
    expect([await writingSince(1), await writingSince(90)]).toEqual([0, 1]);
  });

  test("the user says which tools write", async () => {
    const ledger = await ledgerWith(log);
    await ledger.act("setWriteTools", { tools: "save, deploy" });
    expect((await ledger.ask("patterns")).total).toMatchObject({
      writing_conversations: 1,
      before_first_write_share: 0,
    });
    await ledger.act("setWriteTools");
    expect((await ledger.ask("patterns")).total.writing_conversations).toBe(3);
  });

  test("the wait is given as a median, a 95th percentile and a share of the time", async () => {
    const sessions = times(20, (index) =>
      asSession(thread(`s${index}`, [[1000, [], consults], [2000]])).map((line) =>
        line.message.content[0].type === "advisor_tool_result"
          ? { ...line, timestamp: new Date(Date.parse(line.timestamp) + 1200 * (index + 1)).toISOString() }
          : line,
      ),
    );
    const { total } = await (await ledgerWith(sessions.flat())).ask("patterns");
    expect(total).toMatchObject({ median_wait_ms: 12_000, p95_wait_ms: 22_800, median_wait_share: 0.2 });
  });
});
