import bs58 from "bs58";
import { expect, test } from "vitest";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";
import { advised, callBlock, counts, message, record, requestWith, resultBlock, transcriptLine } from "./support/logs";

const callsIn = async (...logs) => (await (await ledgerWith(...logs)).ask("advice")).calls;
const withResult = (content) => advised("a", { content: [callBlock("a"), resultBlock("a", content)] });
const MARKER = "[Advisor output truncated at max_tokens=1024.]";

test.each([
  ["its stop reason", [advised("a", { stop: "max_tokens" })], { outcome: "truncated", evidence: "stop_reason" }],
  [
    "a closing marker",
    [withResult({ text: `Do this ${MARKER}` })],
    { outcome: "truncated", evidence: "marker", max_tokens: 1024 },
  ],
  [
    "output at the cap",
    [{ request: requestWith({ max_tokens: 1024 }), response: advised("a", { output: 1024, content: [] }) }],
    { outcome: "truncated", evidence: "output_at_cap" },
  ],
  ["a marker that is only quoted", [withResult({ text: `${MARKER} means it was cut.` })], { outcome: "answered" }],
  ["the executor's own stop reason", [advised("a", { stop_reason: "max_tokens" })], { outcome: "answered" }],
  [
    "an error",
    [advised("a", { error: "overloaded" })],
    { outcome: "failed", error_code: "overloaded", cost_usd: null },
  ],
  ["no content", [advised("a", { content: [] })], { outcome: "unknown", cost_usd: "0.075" }],
  ["no iteration", [advised("a", { usage: counts(5, 5) })], { outcome: "answered", unmetered: true, cost_usd: null }],
  ["no result", [message("a", counts(5, 5), { content: [callBlock("a")] })], { outcome: "unanswered" }],
])("judges a call by %s", async (_, log, call) => expect(await callsIn(log)).toMatchObject([call]));

test("the truncation rate is absent where no call has a known ending", async () => {
  expect(
    (await totalOf([advised("a", { content: [] }), advised("b", { error: "overloaded" })])).truncation_rate,
  ).toBeNull();
  expect(
    (await totalOf([advised("a"), advised("b", { stop: "max_tokens" }), advised("c", { error: "overloaded" })]))
      .truncation_rate,
  ).toBe(0.5);
});

test("a call that a paused turn splits is one call, of the later response, in either order", async () => {
  const paused = [message("first", counts(5, 5), { content: [callBlock("x")], stop_reason: "pause_turn" })];
  const resumed = [advised("second", { content: [resultBlock("x", { stop_reason: "end_turn" })] })];
  for (const logs of [
    [paused, resumed],
    [resumed, paused],
  ])
    expect(await callsIn(...logs)).toMatchObject([{ response_id: "msg_second", outcome: "answered" }]);
});

test("the lines of one response merge into the fullest, and give the wait", async () => {
  const whole = advised("a");
  const opening = { ...whole, content: [callBlock("a")], stop_reason: null, usage: counts(1000, 1) };
  const ledger = await ledgerWith([transcriptLine(opening, 0)]);
  expect(await ledger.total()).toMatchObject({ unfinished_responses: 1, cost_usd: "0.00201" });
  await ledger.add([transcriptLine({ ...whole, content: whole.content.slice(1) }, 0.5)]);
  expect(await ledger.total()).toMatchObject({ responses: 1, unfinished_responses: 0, cost_usd: "0.081" });
  expect((await ledger.ask("advice")).calls).toMatchObject([{ wait_ms: 30_000 }]);
});

test("equal records without an id each count once", async () => {
  const log = [counts(1000), counts(1000), counts(1000)];
  expect(await totalOf(log, log)).toMatchObject({ responses: 3, unpriced_responses: 3 });
});

test("a later import adds what was lacking, never overrides the log, and can be removed", async () => {
  const log = [{ tags: { team: "logged" }, response: counts(1_000_000) }];
  const ledger = await ledgerWith(log);
  const { id } = await ledger.add(log, {
    defaults: { model: "claude-opus-5", time: Date.UTC(2026, 10, 2), tags: { team: "given", env: "prod" } },
  });
  const rows = async () => (await ledger.ask("spend", { by: "model,day,tag:team,tag:env" })).rows;
  expect(await rows()).toMatchObject([
    { model: "claude-opus-5", day: "2026-11-02", "tag:team": "logged", "tag:env": "prod", cost_usd: "5" },
  ]);
  await ledger.act("deleteImport", { id });
  expect(await rows()).toMatchObject([{ model: null, day: null, "tag:env": null, cost_usd: null }]);
});

test("a time is inferred from a version 7 id, and from no other", async () => {
  const idOf = (version) =>
    `01${bs58.encode(Buffer.from(`${Date.UTC(2026, 7, 1).toString(16).padStart(12, "0")}${version}1238123456789abcdef`, "hex")).padStart(22, "1")}`;
  const ledger = await ledgerWith([message(idOf(7)), message(idOf(4))]);
  expect(await ledger.ask("response", { id: `msg_${idOf(7)}` })).toMatchObject({
    time: "2026-08-01T00:00:00.000Z",
    time_source: "inferred",
  });
  expect(await ledger.ask("response", { id: `msg_${idOf(4)}` })).toMatchObject({ time: null });
});

test("days follow the zone, and a period leaves out what is undated", async () => {
  const ledger = await ledgerWith([
    { timestamp: "2026-11-01T18:14:00Z", response: message("a") },
    { timestamp: "2026-11-01T18:15:00Z", response: message("b") },
    message("c"),
  ]);
  expect((await ledger.ask("spend", { by: "day", tz: "Asia/Kathmandu" })).rows.map((row) => row.day)).toEqual([
    "2026-11-01",
    "2026-11-02",
    null,
  ]);
  const { total, previous } = await ledger.ask("overview", {
    from: "2026-11-02",
    to: "2026-11-02",
    tz: "Asia/Kathmandu",
  });
  expect([total.responses, previous.responses, previous.from]).toEqual([1, 1, "2026-11-01"]);
});

test("a conversation is recovered from its first tool call, and its timeline adds up", async () => {
  const first = advised("a");
  const history = [{ role: "user", content: "Hello" }];
  const ledger = await openTestLedger();
  await ledger.add([
    record(first, 0, { request: requestWith({}, { messages: history }) }),
    record(advised("b"), 2, {
      request: requestWith({}, { messages: [...history, { role: "assistant", content: first.content }] }),
    }),
    record(advised("other"), 3, { request: requestWith({}, { messages: history }) }),
    record(message("quiet"), 4, { request: requestWith({}, { messages: history }) }),
  ]);
  const { timeline, cost_usd } = await ledger.ask("conversation", { id: "srvtoolu_a" });
  expect([cost_usd, timeline.at(-1).cumulative_usd]).toEqual(["0.162", "0.162"]);
  expect(timeline.filter((step) => step.outcome)).toMatchObject([
    { gap_ms: null, would_hit_5m: false },
    { gap_ms: 120_000, would_hit_5m: true },
  ]);
  expect((await ledger.ask("patterns")).total).toMatchObject({
    offered_conversations: 3,
    consult_rate: 2 / 3,
    calls_per_conversation: 1.5,
    mean_output_tokens: 1000,
  });
});
