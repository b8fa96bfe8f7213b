import { expect, test } from "vitest";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";

// Logs with few fields and equal counts, where nothing tells two responses apart by their size. One unit costs $0.30.

const SONNET = "claude-sonnet-5-5";
const usage = (units = 1) => ({ input_tokens: 100_000 * units, output_tokens: 10_000 * units });
const modelUsage = (units, titles = 0) => ({
  [SONNET]: { inputTokens: 100_000 * units, outputTokens: 10_000 * units },
  ...(titles ? { "claude-haiku-4-5": { inputTokens: 50_000 * titles } } : {}),
});
const START = Date.parse("2026-11-02T10:00:00Z");

/** The letter is the response's id, and sets its time. */
const line = (sessionId, letter, more = {}) => ({
  type: "assistant",
  sessionId,
  timestamp: new Date(START + (letter.charCodeAt(0) - 97) * 300_000).toISOString(),
  message: {
    id: `msg_${letter}`,
    type: "message",
    model: SONNET,
    content: [],
    stop_reason: "end_turn",
    usage: usage(),
  },
  ...more,
});
const lines = (session, letters) => [...letters].map((letter) => line(session, letter));
/** A title costs $0.05. */
const costState = (sessionId, units, titles = 0) => ({
  type: "cost-state",
  sessionId,
  startTime: START,
  modelUsage: modelUsage(units, titles),
});
const output = (session_id, units, more = {}) => [
  { type: "result", session_id, uuid: `u${units}`, usage: usage(), modelUsage: modelUsage(units), ...more },
];

test.each([
  ["sibling forks without their parent", [...lines("s2", "ab"), costState("s2", 2)]],
  ["a fork and a parent that went on", [...lines("s1", "ab"), costState("s1", 2)]],
])("a response counts against the totals of each session that holds it: %s", async (_, other) => {
  const fork = [...lines("s3", "ac"), costState("s3", 2)];
  expect(await totalOf(other, fork)).toMatchObject({ cost_usd: "0.9", may_repeat_usd: "0" });
});

test("the outputs of sibling forks count what they copied once", async () => {
  const logs = [lines("s2", "ab"), lines("s3", "ac"), output("s2", 2), output("s3", 2)];
  expect((await totalOf(...logs)).cost_usd).toBe("0.9");
});

test("a side call in two forks' totals may repeat, until their parent's total shows it", async () => {
  const forks = [
    [...lines("s2", "ab"), costState("s2", 2, 1)],
    [...lines("s3", "ac"), costState("s3", 2, 1)],
  ];
  expect(await totalOf(...forks)).toMatchObject({ cost_usd: "1", may_repeat_usd: "0.05" });
  expect(await totalOf(...forks, [line("s1", "a"), costState("s1", 1, 1)])).toMatchObject({
    cost_usd: "0.95",
    may_repeat_usd: "0",
  });
});

test.each([[[1]], [[2]], [[3]], [[1, 2]], [[1, 3]], [[2, 3]], [[1, 2, 3]]])(
  "of three equal runs, the outputs %j add nothing to the transcript",
  async (runs) => {
    const outputs = runs.map((run) => output("s1", run));
    expect((await totalOf(lines("s1", "abc"), ...outputs)).cost_usd).toBe("0.9");
    expect((await totalOf([...lines("s1", "abc"), costState("s1", 3, 1)], ...outputs)).cost_usd).toBe("0.95");
  },
);

test("equal runs that each count from zero add nothing to the transcript", async () => {
  const outputs = ["x", "y", "z"].map((uuid) => output("s1", 1, { uuid }));
  expect((await totalOf(lines("s1", "abc"), ...outputs)).cost_usd).toBe("0.9");
});

test("a resumed run's 1-hour writes keep their rate where only its own usage splits them", async () => {
  const writing = (run) =>
    output("s1", run, {
      usage: { cache_creation_input_tokens: 100_000, cache_creation: { ephemeral_1h_input_tokens: 100_000 } },
      modelUsage: { [SONNET]: { cacheCreationInputTokens: 100_000 * run } },
    });
  expect((await totalOf(writing(1), writing(2), writing(3))).cost_usd).toBe("1.2");
});

test("an output that names no model takes that of the import, or of its responses", async () => {
  const bare = output("s1", 1, { modelUsage: undefined });
  const ledger = await openTestLedger();
  await ledger.add(bare, { defaults: { model: SONNET } });
  expect(await ledger.total()).toMatchObject({ cost_usd: "0.3", unpriced_responses: 0 });
  expect(await (await ledgerWith(bare, lines("s1", "a"))).total()).toMatchObject({
    cost_usd: "0.3",
    unpriced_responses: 0,
  });
});
