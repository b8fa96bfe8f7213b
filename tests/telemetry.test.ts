import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";
import { advised, counts, message, SECRET, transcriptLine } from "./support/logs";
import { holds } from "./support/properties";
import { costOf, playRuns } from "./support/runs";
import { storedText } from "./support/stored";
import {
  binaryEvent,
  binaryExport,
  binarySpan,
  chatSpan,
  event,
  logsExport,
  nested,
  requestEvent,
  span,
  tracesExport,
} from "./support/telemetry";

const RESPONSE = advised("a", { stop: "max_tokens" });
const EVENT = requestEvent(RESPONSE, 0.081, { "user.id": "anonymous", "user.email": "someone@example.com" });
const WHOLE = { cost_usd: "0.081", advisor_usd: "0.075", responses: 1, reported_usd: "0", executor_only_responses: 0 };

describe("Claude Code's events", () => {
  test("give the total and the person, and leave the advisor's share unknown", async () => {
    const resource = { team: "search", long: "x".repeat(300), "process.command_line": SECRET };
    const ledger = await ledgerWith([logsExport([EVENT, event("user_prompt", { prompt: SECRET }), EVENT], resource)]);
    const total = await ledger.total({ filter: ["user=someone@example.com", "tag:team=search", "conversation=s1"] });
    expect(total).toMatchObject({ cost_usd: "0.081", responses: 1, executor_usd: "0.006", advisor_usd: null });
    expect(total.gaps).toMatchObject([{ kind: "reported", what: "$0.08 unattributed" }]);
    expect(await storedText(ledger)).not.toContain(SECRET);
  });

  test.each([
    ["a transcript", transcriptLine(RESPONSE, 0, { requestId: "req_a" })],
    ["the body's event", logsExport([event("api_response_body", { request_id: "req_a", body: RESPONSE })])],
  ])("are explained by %s, in either order", async (_, fuller) => {
    const expected = { ...WHOLE, truncated_calls: 1 };
    expect(await totalOf([logsExport([EVENT])], [fuller])).toMatchObject(expected);
    const ledger = await ledgerWith([fuller], [logsExport([EVENT])]);
    expect(await ledger.total({ filter: "user=someone@example.com" })).toMatchObject(expected);
    expect(await ledger.ask("response", { id: "req_a" })).toMatchObject({ cost_usd: "0.081" });
  });

  test("finish a response of which only the opening was logged, and a body cut short adds nothing", async () => {
    const opening = message("a", counts(1000, 1), { stop_reason: null });
    const cut = event("api_response_body", { request_id: "req_a", body: JSON.stringify(RESPONSE).slice(0, 99) });
    expect(
      await totalOf([transcriptLine(opening, 0, { requestId: "req_a" })], [logsExport([EVENT, cut])]),
    ).toMatchObject({
      cost_usd: "0.081",
      responses: 1,
      unfinished_responses: 0,
    });
  });

  test("that sum several passes take no size tier", async () => {
    const large = message("a", counts(300_000), { model: "claude-sonnet-4-5" });
    expect((await totalOf([logsExport([requestEvent(large, 0.9)])])).cost_usd).toBe("0.9");
  });
});

describe("events among outputs and transcripts", () => {
  const size = fc.integer({ min: 1, max: 40 });
  const step = fc.record({
    how: fc.constantFrom("new", "resume", "resume", "fork"),
    from: fc.nat(5),
    format: fc.constantFrom("json", "stream"),
    sizes: fc.array(size, { minLength: 1, maxLength: 3 }),
    consults: fc.boolean(),
    subagent: fc.oneof(fc.constant(0), size),
  });
  const withRequestId = (line) =>
    line.message
      ? {
          ...line,
          requestId: line.message.id.replace("msg_", "req_"),
          request_id: line.message.id.replace("msg_", "req_"),
        }
      : line;

  /** Only the session that made a response sends its event, a moment after it began. */
  function eventsOf(transcripts) {
    const made = new Map(
      transcripts
        .flat()
        .toReversed()
        .flatMap((line) => (line.message ? [[line.message.id, line]] : [])),
    );
    return [...made.values()].map(({ message: response, sessionId, agentId, timestamp }) => {
      const cost = costOf(response.usage.iterations.map((pass) => ({ model: response.model, ...pass }))) / 1e6;
      const more = { "session.id": sessionId, agent_id: agentId };
      return requestEvent(response, cost, more, Date.parse(timestamp) + 5000);
    });
  }

  const mixes = (choose) =>
    fc.array(step, { minLength: 1, maxLength: 4, size: "max" }).chain((steps) => {
      const { outputs, transcripts, cost } = playRuns(steps);
      const withIds = (files) => files.map((lines) => lines.map(withRequestId));
      const events = [logsExport(eventsOf(transcripts))];
      return choose(withIds(outputs), withIds(transcripts))
        .chain((some) => fc.shuffledSubarray([events, ...some], { minLength: some.length + 1 }))
        .map((files) => ({ steps, files, cost: cost.all }));
    });
  const micro = (amount) => Math.round(amount * 1e6);

  test("give the true total with any of the transcripts", () =>
    holds(
      40,
      mixes((_, transcripts) => fc.subarray(transcripts)),
      async ({ files, cost }) => {
        expect(micro((await totalOf(...files)).cost_usd)).toBe(cost);
      },
    ));

  test("lose nothing with any of the outputs, and all that they count twice is said to be in doubt", () =>
    holds(
      60,
      mixes((outputs, transcripts) => fc.subarray([...outputs, ...transcripts])),
      async ({ files, cost }) => {
        const { cost_usd, may_repeat_usd } = await totalOf(...files);
        expect(micro(cost_usd)).toBeGreaterThanOrEqual(cost);
        expect(micro(cost_usd - may_repeat_usd)).toBeLessThanOrEqual(cost);
      },
    ));
});

describe("spans", () => {
  const advice = {
    "gen_ai.output.messages": JSON.stringify([
      {
        parts: [
          { type: "tool_call", id: "srvtoolu_a", name: "advisor" },
          { type: "tool_call_response", id: "srvtoolu_a", response: { type: "advisor_result", text: SECRET } },
        ],
      },
    ]),
  };
  const metadata = { "ai.response.providerMetadata": { anthropic: { usage: RESPONSE.usage } } };

  test.each([
    ["the AI SDK's metadata", chatSpan(RESPONSE, metadata)],
    ["OpenInference's output", span({ "openinference.span.kind": "LLM", "output.value": RESPONSE })],
  ])("take the full usage from %s, and their parents add nothing", async (_, full) => {
    const parents = [
      chatSpan(advised("parent"), { ...metadata, "gen_ai.operation.name": "invoke_agent" }),
      span({ "openinference.span.kind": "CHAIN", "output.value": advised("chain") }),
      { ...chatSpan(advised("own")), name: "claude_code.llm_request" },
      chatSpan({ ...advised("other"), model: "gpt-5" }),
    ];
    const ledger = await ledgerWith([tracesExport([full, ...parents])]);
    expect(await ledger.total({ filter: "tag:service=search" })).toMatchObject(WHOLE);
    expect(await ledger.total()).toMatchObject(WHOLE);
    expect(await storedText(ledger)).not.toContain(SECRET);
  });

  test.each([
    ["in its output", advice, 1],
    ["in Pydantic AI's details", { "gen_ai.usage.details.advisor_iterations": 2 }, 2],
  ])("mark advice %s as unmetered, until the response itself comes", async (_, shown, calls) => {
    const ledger = await ledgerWith([tracesExport([chatSpan(RESPONSE, shown)])]);
    const total = await ledger.total();
    expect(total).toMatchObject({ cost_usd: "0.006", unmetered_calls: calls, executor_only_responses: 1 });
    expect(total.gaps.map(({ what }) => what)).toContain("1 executor-only response");
    await ledger.add([RESPONSE]);
    expect(await ledger.total()).toMatchObject({ ...WHOLE, advisor_calls: 1, unmetered_calls: 0 });
  });

  test.each([
    [111_000, "cache_creation.input_tokens"],
    [111_000, "cache_write.input_tokens"],
    [1000, "cache_creation_input_tokens"],
  ])("never price the cache as input: %i with %s", async (input, writes) => {
    const cache = { "gen_ai.usage.cache_read.input_tokens": 100_000, [`gen_ai.usage.${writes}`]: 10_000 };
    expect((await totalOf([tracesExport([chatSpan(message("a", counts(input)), cache)])])).cost_usd).toBe("0.047");
  });

  test("with no response id are skipped with a notice", async () => {
    const summary = await (await openTestLedger()).add([tracesExport([chatSpan({ ...RESPONSE, id: undefined })])]);
    expect(summary.responses_new).toBe(0);
    expect(summary.notices).toContainEqual(expect.objectContaining({ code: "span_without_id" }));
  });
});

test("a protobuf file is read whichever signal it holds, and one cut short is refused", async () => {
  const ledger = await ledgerWith(gzipSync(binaryEvent(EVENT)), binarySpan(chatSpan(message("b"))));
  expect(await ledger.total({ from: "2026-11-02", to: "2026-11-02" })).toMatchObject({
    cost_usd: "0.084",
    responses: 2,
  });
  expect((await ledger.add(binaryExport(nested(1, "claude_code.cost.usage")))).notices[0].code).toBe("repeats_events");
  expect((await ledger.add(binaryEvent(EVENT).subarray(0, -9))).rejected[0].reason).toContain("cut short");
});
