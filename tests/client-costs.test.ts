// A client's own dollars are evidence of an advisor, and never the price.
import { expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, streamEvents, transcriptLine } from "./support/logs";
import { chatSpan, logsExport, requestEvent, tracesExport } from "./support/telemetry";

/** At list price these cost $0.03, $0.05 and $0.07. */
const RESPONSES = [10_000, 20_000, 30_000].map((input, id) => message(id, counts(input, 1000)));
const eventsAt = (...dollars) => [logsExport(dollars.map((cost, id) => requestEvent(RESPONSES[id], cost)))];
const otherUsd = async (ledger) => (await ledger.total({ filter: "role=unattributed" })).cost_usd;

test.each([
  ["list price, with $0.40 of advice", [0.03, 0.05, 0.47], "0.55", "0.4"],
  ["half of it by contract, with that advice", [0.015, 0.025, 0.235], "0.55", "0.4"],
  ["a stale table that is 1.5 times too high", [0.045, 0.075, 0.105], "0.15", "0"],
])("events at %s", async (_, dollars, cost, advice) => {
  const ledger = await ledgerWith(eventsAt(...dollars));
  expect([(await ledger.total()).cost_usd, await otherUsd(ledger)]).toEqual([cost, advice]);
  await ledger.act("setDiscount", { percent: 50 });
  expect(Number((await ledger.total()).cost_usd)).toBe(cost / 2);
});

test("an event on a model without a price keeps its advice until the model is priced, and after it is repriced", async () => {
  const ledger = await ledgerWith([logsExport([requestEvent({ ...RESPONSES[0], model: "claude-sonnet-9" }, 0.43)])]);
  expect(await ledger.total()).toMatchObject({ cost_usd: "0", unpriced_responses: 1 });
  for (const [input, advice] of [
    [2, "0.4"],
    [4, "0.38"],
  ]) {
    await ledger.act("setPrice", { model: "claude-sonnet-9", input, cache_read: 0.2, output: 10 });
    expect([(await ledger.total()).cost_usd, await otherUsd(ledger)]).toEqual(["0.43", advice]);
  }
  await ledger.act("deletePrice", { model: "claude-sonnet-9" });
  expect(await ledger.total()).toMatchObject({ cost_usd: "0", unpriced_responses: 1 });
});

test("dollars that are those of 1-hour writes are no advice, and an event without dollars is executor-only", async () => {
  const event = (cost) => [logsExport([requestEvent(RESPONSES[0], cost, { cache_creation_tokens: 100_000 })])];
  expect(await (await ledgerWith(event(0.43))).total()).toMatchObject({ executor_usd: "0.43", reported_usd: "0" });
  expect(await (await ledgerWith(event(undefined))).total()).toMatchObject({ executor_only_responses: 1 });
});

test("a model's minimum cached prompt applies to what was imported before it was set", async () => {
  const turn = (id, usage) => record(message(id, usage), id, { conversation_id: "c" });
  const ledger = await ledgerWith([turn(0, counts(3000, 10)), turn(1, counts(3100, 10))]);
  const misses = async () => (await ledger.ask("cache")).misses;
  expect(await misses()).toBe(1);
  await ledger.act("setPrice", {
    model: "claude-sonnet-5",
    input: 2,
    cache_read: 0.2,
    output: 10,
    min_cached_prompt: 4096,
  });
  expect(await misses()).toBe(0);
});

test("zeros that a gateway repeats at the end of a stream leave its prompt standing", async () => {
  const events = streamEvents(RESPONSES[0]).map((one) => (one.usage ? { ...one, usage: counts(0, 1000) } : one));
  expect((await (await ledgerWith(events)).total()).cost_usd).toBe("0.03");
});

test("a span with Anthropic's own usage has the advisor too", async () => {
  const response = advised(1);
  const ledger = await ledgerWith([tracesExport([chatSpan(response, { "gen_ai.usage.raw": response.usage })])]);
  expect(await ledger.total()).toMatchObject({ advisor_usd: "0.075", executor_only_responses: 0 });
});

test("of two spans for one call, the one that shows the cache counts", async () => {
  const spans = [{}, { "gen_ai.usage.cache_read.input_tokens": 9000 }].map((more) => chatSpan(RESPONSES[0], more));
  for (const order of [spans, spans.toReversed()])
    expect((await (await ledgerWith([tracesExport(order)])).total()).cost_usd).toBe("0.0138");
});

test("a live session's compaction counts once, beside its event too", async () => {
  const line = (attachment) => ({
    ...transcriptLine(),
    type: "attachment",
    attachment: { type: "model_call", source: "compact", ...attachment },
  });
  const ledger = await ledgerWith([
    line({ sent: { model: "claude-sonnet-5" } }),
    line({ came: { requestId: "req_0", stop_reason: "end_turn", usage: RESPONSES[0].usage } }),
  ]);
  expect((await ledger.total({ filter: "role=compaction" })).cost_usd).toBe("0.03");
  await ledger.add(eventsAt(0.03));
  expect((await ledger.total()).cost_usd).toBe("0.03");
});
