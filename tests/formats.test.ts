import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { LIMITS } from "@/lib/limits";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";
import {
  advised,
  counts,
  jsonLines,
  message,
  record,
  SECRET,
  sse,
  streamEvents,
  times,
  transcriptLine,
} from "./support/logs";
import { storedText } from "./support/stored";

const RESPONSES = [advised("a"), advised("b", { stop: "max_tokens" })];
const LINES = jsonLines(RESPONSES);
const each = (wrap) => jsonLines(RESPONSES.map(wrap));

const overlapping = (wrap) =>
  streamEvents(RESPONSES[0]).flatMap((_, index) =>
    RESPONSES.map((response) => wrap(streamEvents(response)[index], response.id)),
  );

describe.each([65_536, 7])("in chunks of %i bytes", (chunkSize) => {
  test.each(
    Object.entries({
      "JSON Lines": LINES,
      "no last newline": LINES.trim(),
      "CRLF and blank lines": LINES.replaceAll("\n", "\r\n\r\n"),
      "a byte-order mark": `\uFEFF${LINES}`,
      "UTF-16 from PowerShell": Buffer.from(`\uFEFF${LINES}`, "utf16le"),
      "an array": JSON.stringify(RESPONSES),
      "an indented array": JSON.stringify(RESPONSES, null, 2),
      "indented objects in a row": RESPONSES.map((response) => JSON.stringify(response, null, 4)).join("\n"),
      "a list under a key": JSON.stringify({ has_more: false, data: RESPONSES }),
      gzip: gzipSync(LINES),
      zip: zipSync({ "logs/a.jsonl": Buffer.from(LINES), "notes.txt": Buffer.from("Hello") }),
      "saved streams": sse(RESPONSES.flatMap(streamEvents)),
      "events, one a line": jsonLines(RESPONSES.flatMap(streamEvents)),
      "an app's log": `starting up\n${each((response) => ({ level: "info", time: 1_793_613_600, response }))}{"level":"warn"}\n`,
      "a response as a string": each((response) => ({ ts: 1_793_613_600_000, body: JSON.stringify(response) })),
      "text before the JSON": RESPONSES.map(
        (response) => `2026-11-02 10:00:00,123 INFO ${JSON.stringify(response)}\n`,
      ).join(""),
      "Python's NaN in another field": each((response) => ({ latency: 0, note: "a: NaN, b", response })).replaceAll(
        '"latency":0',
        '"latency": NaN',
      ),
      logfmt: RESPONSES.map(
        (response) =>
          `time=2026-11-02T10:00:00Z level=INFO msg="all done" response=${JSON.stringify(JSON.stringify(response))} ms=4\n`,
      ).join(""),
      "a metric beside the response": each((response) => ({
        data: { model: response.model, usage: response.usage },
        response,
      })),
      "streams that overlap, with ids": jsonLines(overlapping((event, reqId) => ({ reqId, event }))),
      "a transcript": each((response) => transcriptLine(response)),
      "a last line still being written": LINES + LINES.slice(0, 150),
    }),
  )("reads %s", async (_, log) => {
    const ledger = await openTestLedger();
    expect(await ledger.add(log, { chunkSize })).toMatchObject({ responses_new: 2, rejected_count: 0 });
    expect(await ledger.total()).toMatchObject({
      cost_usd: "0.162",
      advisor_calls: 2,
      truncated_calls: 1,
      unfinished_responses: 0,
    });
    expect(await storedText(ledger)).not.toContain(SECRET);
  });
});

test("a stream that broke off is unfinished", async () => {
  expect(await totalOf(sse(streamEvents(advised("a")).slice(0, 1)))).toMatchObject({
    cost_usd: "0.00201",
    unfinished_responses: 1,
  });
});

test("streams that follow one that broke off are read whole", async () => {
  const whole = times(150, (id) => streamEvents(advised(id))).flat();
  expect(await totalOf(sse([streamEvents(message("broken"))[0], ...whole]))).toMatchObject({
    advisor_usd: "11.25",
    unfinished_responses: 1,
  });
});

test("streams that cannot be told apart are rejected, and none gets another's usage", async () => {
  const ledger = await openTestLedger();
  const { rejected } = await ledger.add([...overlapping((event) => event), ...streamEvents(advised("later"))]);
  expect(rejected).toMatchObject([{ reason: expect.stringContaining("overlap") }]);
  expect(await ledger.total()).toMatchObject({ unfinished_responses: 2, advisor_calls: 1 });
  await ledger.add(RESPONSES);
  expect(await ledger.total()).toMatchObject({ cost_usd: "0.243", advisor_calls: 3 });
});

test.each([
  ["2026-11-02 10:00:00 PM INFO %", "2026-11-02T22:00:00.000Z"],
  ["2026-11-30 20:00:00 GMT-0800 INFO %", "2026-12-01T04:00:00.000Z"],
  ["[2026-11-30 20:00:00.123 -08] %", "2026-12-01T04:00:00.123Z"],
  ["2026/11/02 10:00:00 POST %", "2026-11-02T10:00:00.000Z"],
  ['{"time":"2026-11-02 10:00:00 +0100 CET","response":%}', "2026-11-02T09:00:00.000Z"],
  ['{"date":"2026-11-02","time":"10:00:00","response":%}', "2026-11-02T10:00:00.000Z"],
  ['{"time":{"timestamp":1793613600.5},"response":%}', "2026-11-02T10:00:00.500Z"],
  ['{"ts":1793613600,"data":{"created_at":"2024-01-05","response":%}}', "2026-11-02T10:00:00.000Z"],
])("dates %s", async (line, time) => {
  const ledger = await ledgerWith(line.replace("%", JSON.stringify(message("a"))));
  expect((await ledger.ask("response", { id: "msg_a" })).time).toBe(time);
});

test("token counts in a line that is skipped get a notice", async () => {
  const { notices } = await (await openTestLedger()).add([
    message("a"),
    { some: { unusual: JSON.stringify(message("b")) } },
  ]);
  expect(notices).toMatchObject([{ code: "stray_usage" }]);
});

test("batch results cost half, and errored ones nothing", async () => {
  const log = [
    { custom_id: "1", result: { type: "succeeded", message: advised("a") } },
    { custom_id: "2", result: { type: "errored", error: {} } },
  ];
  expect(await totalOf(log)).toMatchObject({ cost_usd: "0.0405", responses: 1 });
});

test("a run's remainder is unattributed, and shrinks when its transcript arrives", async () => {
  const opening = message("a", counts(1000, 1), { stop_reason: null });
  const modelUsage = {
    "claude-sonnet-5": { inputTokens: 1000, outputTokens: 100 },
    "claude-haiku-4-5": { inputTokens: 500, outputTokens: 0 },
  };
  const ledger = await ledgerWith([
    { type: "assistant", session_id: "s1", message: opening },
    { type: "result", session_id: "s1", uuid: "r", usage: counts(1000, 100), modelUsage },
  ]);
  const costs = async () => [
    (await ledger.total()).cost_usd,
    (await ledger.total({ filter: "role=unattributed" })).cost_usd,
  ];
  expect(await costs()).toEqual(["0.0035", "0.00149"]);
  await ledger.add([transcriptLine(message("a"))]);
  expect(await costs()).toEqual(["0.0035", "0.0005"]);
});

test("of a Managed Agents thread, the snapshot with more tokens counts", async () => {
  const thread = (usage) => ({
    type: "session_thread",
    id: "t1",
    session_id: "s",
    parent_thread_id: "t0",
    agent: { type: "advisor", model: "claude-opus-5" },
    usage,
  });
  expect(await totalOf([thread(counts(10_000, 1000))], [thread(counts(5000, 10))], [thread(null)])).toMatchObject({
    advisor_usd: "0.075",
    advisor_calls: 1,
  });
});

test("nothing is taken from a request, a tool's data or message content", async () => {
  const decoy = advised("decoy");
  const content = [{ type: "tool_use", id: "t", name: "save", input: { response: decoy } }];
  const log = [
    { request: { model: "m", messages: [decoy], response: decoy }, response: message("a", counts(1000), { content }) },
    { tool_input: decoy },
    { usage: counts(5), user: "x" },
  ];
  expect(await totalOf(log)).toMatchObject({ responses: 1, cost_usd: "0.002" });
});

describe("a bad line is rejected with its cause, and costs no other", () => {
  test.each([
    [`{"response":{"id":"msg_x","text":"${SECRET}`, "does not parse"],
    [JSON.stringify(message("x", counts(-1))), "input_tokens is not a whole number"],
    [JSON.stringify(message("x", counts(7))).replace(":7", ":NaN"), "input_tokens is not a whole number"],
    [JSON.stringify(message("x", counts(LIMITS.responseTokens + 1))), "over the limit"],
    [JSON.stringify({ timestamp: "03/04/2026", response: message("x") }), "day first or month first"],
    [`2026-11-30 20:00:00 CST ${JSON.stringify(message("x"))}`, "abbreviation"],
    [JSON.stringify({ timestamp: "2026-02-30T10:00:00Z", response: message("x") }), "is not a time"],
    [
      JSON.stringify(
        record(message("x"), 0, { tags: Object.fromEntries(times(LIMITS.tags + 1, (key) => [key, "v"])) }),
      ),
      "more than 32 tags",
    ],
    [JSON.stringify(record(message("x"), 0, { tags: { team: SECRET.repeat(20) } })), "longer than 256"],
    [`BetaMessage(id='msg_x', content=[TextBlock(text='${SECRET}')])`, "response.to_json("],
    ["{ id: 'msg_x', usage: { input_tokens: 1 } }", "JSON.stringify"],
    [
      JSON.stringify({ object: "chat.completion", model: "claude-opus-5", usage: { prompt_tokens: 1 } }),
      "OpenAI's shape",
    ],
    [JSON.stringify(record(message("x"))).slice(9), "start of the line may be lost"],
    [JSON.stringify(message("x")).slice(60, -3), "does not parse"],
    [JSON.stringify(message("x")).slice(-30), "start of the line may be lost"],
    [
      JSON.stringify({ [`${SECRET.replaceAll("-", "_")}_response`]: JSON.stringify(message("x")).slice(0, 80) }),
      "The response is logged as a string",
    ],
    [
      JSON.stringify({ model: "claude-opus-5", usage: counts(900, 1, { input_token_details: { cache_read: 800 } }) }),
      "whole LangChain message",
    ],
    [JSON.stringify({ usage: { inputTokens: 900, inputTokenDetails: { cacheReadTokens: 800 } } }), "result's steps"],
    [
      JSON.stringify(message("x", counts(900, 1, { cache_read_input_tokens: 800, total_tokens: 901 }))),
      "includes the cache",
    ],
    [`{"a":${"[".repeat(5000)}${"]".repeat(5000)}}`, "nests deeper"],
  ])("%#: %$", async (line, cause) => {
    const summary = await (await openTestLedger()).add(
      `${jsonLines([RESPONSES[0]])}${line}\n${jsonLines([RESPONSES[1]])}`,
    );
    expect(summary).toMatchObject({
      responses_new: 2,
      rejected: [{ file: "log", line: 2, reason: expect.stringContaining(cause) }],
    });
    expect(JSON.stringify(summary)).not.toContain(SECRET);
  });
});

test("a torn last line is rejected once it has its newline, and until then is still being written", async () => {
  const torn = LINES + JSON.stringify(message("x")).slice(0, -8);
  const ledger = await openTestLedger();
  expect(await ledger.add(`${torn}\n`)).toMatchObject({ rejected: [{ line: 3 }], notices: [] });
  expect(await ledger.add(torn)).toMatchObject({ rejected: [], notices: [{ code: "cut_off" }] });
});

test("a record of 32 MB is read, and one past the limit is refused", async () => {
  const sized = (id, bytes) => message(id, counts(1), { content: [{ type: "text", text: "x".repeat(bytes) }] });
  const summary = await (await openTestLedger()).add([
    sized("big", 32 * 2 ** 20),
    sized("huge", LIMITS.recordBytes),
    message("after"),
  ]);
  expect(summary).toMatchObject({
    responses_new: 2,
    rejected: [{ line: 2, reason: expect.stringContaining("64 MB") }],
  });
});

test.each([
  ["a decompression bomb", () => Buffer.concat(Array(40).fill(gzipSync(Buffer.alloc(2 ** 24, " ")))), "times its size"],
  ["archives in archives", () => gzipSync(gzipSync(gzipSync(gzipSync(LINES)))), "nested deeper"],
  [
    "too many entries",
    () =>
      zipSync(Object.fromEntries(times(LIMITS.archiveEntries + 1, (name) => [`f${name}`, new Uint8Array()])), {
        level: 0,
      }),
    "50,000 entries",
  ],
  ["a gzip file cut short", () => gzipSync(LINES).subarray(0, 60), "damaged"],
  ["an empty file", () => "", "empty"],
])("refuses %s", async (_, make, cause) => {
  expect((await (await openTestLedger()).add(make())).rejected.at(-1).reason).toContain(cause);
});
