import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { LIMITS } from "@/lib/limits";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";
import { advised, counts, jsonLines, message, record, requestWith, SECRET, sse, streamEvents } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { storedText } from "./support/stored";

const TIME = "2026-11-02T10:00:00Z";
const RESPONSES = [advised("a"), advised("b", { stop: "max_tokens" }), advised("c", { error: "overloaded" })];
const TOTAL = { cost_usd: "0.168", responses: 3, advisor_calls: 3, executor_only_responses: 0 };
const OUTCOMES = { truncated_calls: 1, failed_calls: 1, unmetered_calls: 0 };

const aiSdkPart = ({ type, id, tool_use_id, content }) =>
  type === "server_tool_use"
    ? { type: "tool-call", toolCallId: id, toolName: "advisor" }
    : {
        type: "tool-result",
        toolCallId: tool_use_id,
        output: { type: content.type, text: SECRET, stopReason: content.stop_reason, errorCode: content.error_code },
      };

const step = ({ id, model, content, usage }) => ({
  content: content.map(aiSdkPart),
  finishReason: "stop",
  usage: { inputTokens: usage.input_tokens, inputTokenDetails: {}, outputTokens: usage.output_tokens, raw: usage },
  response: { id, modelId: model, timestamp: TIME },
  providerMetadata: { anthropic: { usage } },
});

const aiMessage = ({ content, ...metadata }) => ({
  content,
  id: metadata.id,
  response_metadata: metadata,
  usage_metadata: { input_tokens: 99_999, output_tokens: 1, input_token_details: { cache_read: 5 } },
});

const MESSAGES_URL = "https://api.anthropic.com/v1/messages?beta=true";
const request = requestWith({ max_tokens: 2048 }, { messages: [{ role: "user", content: SECRET }] });

const traced = (body) => ({
  request: {
    timestamp: 1793613600.5,
    method: "POST",
    url: MESSAGES_URL,
    headers: { "x-api-key": SECRET },
    body: request,
  },
  response: { status_code: 200, ...body },
});

const harEntry = (content, more = {}) => ({
  startedDateTime: TIME,
  request: {
    method: "POST",
    url: MESSAGES_URL,
    headers: [{ name: "X-Api-Key", value: SECRET }],
    postData: { text: JSON.stringify(request) },
    ...more,
  },
  response: { status: 200, content },
});
const har = (entries) => ({ log: { version: "1.2", pages: [{ title: SECRET }], entries } });
const streamed = (response) => sse(streamEvents(response));

const invocation = (outputBodyJson, more = {}) => ({
  schemaType: "ModelInvocationLog",
  timestamp: TIME,
  requestId: outputBodyJson?.id ?? outputBodyJson?.[0]?.message?.id ?? "r1",
  modelId: "global.anthropic.claude-sonnet-5",
  input: { inputBodyJson: request },
  output: { outputBodyJson },
  ...more,
});

const FORMS = {
  "an AI SDK result of several steps": [{ steps: RESPONSES.map(step), totalUsage: { inputTokens: 6000 } }],
  "a finished AI SDK call, which repeats its last step": [{ ...step(RESPONSES[2]), steps: RESPONSES.map(step) }],
  "AI SDK steps in the documented record": RESPONSES.map((one) => record(step(one))),
  "stringified LangChain messages": RESPONSES.map((one) => ({ lc: 1, type: "constructor", kwargs: aiMessage(one) })),
  "LangChain's dicts": RESPONSES.map((one) => ({ type: "ai", data: aiMessage(one) })),
  "a LangChain agent's growing state": [2, 3].map((length) => ({
    messages: [{ type: "human", content: SECRET }, ...RESPONSES.slice(0, length).map(aiMessage)],
  })),
  "a LangChain callback's generations": [{ generations: RESPONSES.map((one) => [{ message: aiMessage(one) }]) }],
  "Bedrock's invocations": RESPONSES.map((one) => invocation(one)),
  "Bedrock's streams, from CloudWatch": [
    { events: RESPONSES.map((one) => ({ message: JSON.stringify(invocation(streamEvents(one))) })) },
  ],
  "claude-trace": [
    traced({ body: RESPONSES[0] }),
    traced({ body: { input_tokens: 5 } }),
    ...RESPONSES.slice(1).map((one) => traced({ body_raw: streamed(one) })),
  ],
  "a HAR file on one line": [har(RESPONSES.map((one) => harEntry({ text: streamed(one) })))],
  "an indented HAR file in base64": JSON.stringify(
    har(RESPONSES.map((one) => harEntry({ encoding: "base64", text: btoa(JSON.stringify(one)) }))),
    null,
    2,
  ),
};

test.each(Object.entries(FORMS))(
  "reads %s, keeps no text, and merges with the responses themselves",
  async (_, log) => {
    const ledger = await openTestLedger();
    expect(await ledger.add(log, { chunkSize: 100 })).toMatchObject({ rejected: [], notices: [] });
    expect(await ledger.total()).toMatchObject({ ...TOTAL, ...OUTCOMES });
    expect(await storedText(ledger)).not.toContain(SECRET);
    expect(await ledger.add(RESPONSES)).toMatchObject({ responses_new: 0 });
    expect(await ledger.total()).toMatchObject({ ...TOTAL, ...OUTCOMES });
  },
);

describe("the AI SDK", () => {
  test("steps take their context from the line around them, and a bad one costs no other", async () => {
    const steps = [step(message("bad", counts(-1), { content: [] })), ...RESPONSES.map(step)];
    const ledger = await openTestLedger();
    expect((await ledger.add([{ conversation_id: "c1", steps }])).rejected_count).toBe(1);
    expect(await ledger.total({ filter: "conversation=c1" })).toMatchObject(TOTAL);
  });

  test("a lone usage is priced from its raw one", async () => {
    const ledger = await openTestLedger();
    await ledger.add([step(RESPONSES[0]).usage], { defaults: { model: "claude-sonnet-5" } });
    expect((await ledger.total()).cost_usd).toBe("0.081");
  });

  test("a result whose total exceeds its last step is said to lack steps", async () => {
    const { notices } = await (await openTestLedger()).add([
      { ...step(RESPONSES[0]), totalUsage: { outputTokens: 900 } },
    ]);
    expect(notices).toMatchObject([{ code: "missing_steps" }]);
  });
});

test.each([
  [
    "the AI SDK",
    {
      usage: { inputTokens: 111_000, inputTokenDetails: { cacheReadTokens: 100_000, cacheWriteTokens: 10_000 } },
      response: { id: "msg_a", modelId: "claude-sonnet-5" },
    },
  ],
  [
    "LangChain",
    {
      id: "msg_a",
      response_metadata: { model_name: "claude-sonnet-5" },
      usage_metadata: { input_tokens: 111_000, input_token_details: { cache_read: 100_000, cache_creation: 10_000 } },
    },
  ],
])("without Anthropic's usage, the cache is taken out of the input that %s counts", async (_, line) => {
  expect(await totalOf([line])).toMatchObject({ cost_usd: "0.047", executor_only_responses: 1, advisor_usd: null });
});

test("other makers' responses are skipped", async () => {
  const other = message("x", counts(10, 1), { model: "gpt-5" });
  const { providerMetadata: _, ...otherStep } = step({ ...other, content: [] });
  const log = [
    otherStep,
    aiMessage(other),
    invocation({ usage: { inputTokens: 4 } }, { modelId: "amazon.nova-lite-v1:0" }),
  ];
  expect(await (await openTestLedger()).add([message("a"), ...log])).toMatchObject({
    responses_new: 1,
    lines_skipped: 3,
    notices: [{ code: "other_maker" }],
  });
});

describe("Bedrock", () => {
  const modelId = "arn:aws:bedrock:us-east-1:111111111111:inference-profile/us.anthropic.claude-sonnet-5";
  const withoutBody = invocation(undefined, {
    modelId,
    input: { inputTokenCount: 1000, cacheReadInputTokenCount: 10_000 },
    output: { outputTokenCount: 100 },
  });

  test("Converse is priced at the regional rate, with its cache and its tags", async () => {
    const usage = { inputTokens: 1000, outputTokens: 100, cacheReadInputTokens: 10_000, cacheWriteInputTokens: 3000 };
    const body = { stopReason: "end_turn", usage: { ...usage, cacheDetails: [{ ttl: "1h", inputTokens: 1000 }] } };
    const ledger = await ledgerWith([invocation(body, { modelId, requestMetadata: { team: "search" } })]);
    expect((await ledger.total({ filter: "tag:team=search" })).cost_usd).toBe("0.0154");
  });

  test("a log without its body counts once, whether the body comes in another log or in Bedrock's own folder", async () => {
    const body = message("a", counts(1000, 100, { cache_read_input_tokens: 10_000 }));
    const once = { cost_usd: "0.0055", responses: 1 };
    expect(await totalOf([withoutBody], [invocation(body, { modelId, requestId: "r1" })])).toMatchObject(once);
    const box = sandbox();
    box.write("BedrockModelInvocationLogs/us-east-1/10/log.json", [withoutBody]);
    box.write("BedrockModelInvocationLogs/us-east-1/10/data/output.json", [body]);
    const ledger = await openTestLedger();
    await ledger.addPaths([box.folder]);
    expect(await ledger.total()).toMatchObject(once);
  });

  test("a failed invocation is no response", async () => {
    const summary = await (await openTestLedger()).add([
      withoutBody,
      invocation(undefined, { errorCode: "Throttled" }),
    ]);
    expect(summary).toMatchObject({ responses_new: 1, rejected: [] });
  });
});

describe("a capture", () => {
  test("gives the cap, the time and Claude Code's session", async () => {
    const headers = [{ name: "X-Claude-Code-Session-Id", value: "s1" }];
    const ledger = await ledgerWith([har([harEntry({ text: streamed(RESPONSES[0]) }, { headers })])]);
    expect((await ledger.ask("advice")).calls).toMatchObject([
      { max_tokens: 2048, conversation: "s1", time: "2026-11-02T10:00:00.000Z" },
    ]);
  });

  test("names what is wrong with a body that is missing, cut short or broken off", async () => {
    const bodies = [
      undefined,
      "still compressed",
      JSON.stringify(RESPONSES[0]).slice(0, 200),
      sse(streamEvents(RESPONSES[1]).slice(0, 2)),
    ];
    const ledger = await openTestLedger();
    expect(await ledger.add([har(bodies.map((text) => harEntry({ text })))])).toMatchObject({
      notices: [{ code: "no_bodies" }],
      rejected: [{ reason: expect.stringContaining("decoded") }, { reason: expect.stringContaining("cut it short") }],
    });
    expect(await ledger.total()).toMatchObject({ responses: 1, unfinished_responses: 1 });
  });

  test("may be larger than the limit of one record", async () => {
    const picture = harEntry({ text: "x".repeat(LIMITS.recordBytes / 2) }, { method: "GET" });
    const entries = [picture, picture, ...RESPONSES.map((one) => harEntry({ text: streamed(one) }))];
    expect(await totalOf([har(entries)])).toMatchObject(TOTAL);
  });
});

test("a picture is refused as no log, and skipped in a folder", async () => {
  const picture = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\x02\x08\x06\n{\x03 x\n[{", "latin1");
  const ledger = await openTestLedger();
  expect((await ledger.add(picture)).rejected).toEqual([
    { file: "log", line: null, reason: expect.stringContaining("binary file") },
  ]);
  const folder = zipSync({ "chart.png": picture, "log.jsonl": Buffer.from(jsonLines(RESPONSES)) });
  expect(await ledger.add(folder)).toMatchObject({ responses_new: 3, files_skipped: 1, rejected: [] });
});
