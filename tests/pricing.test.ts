import { describe, expect, test } from "vitest";
import { dollars } from "@/lib/format";
import { ledgerWith, totalOf } from "./support/ledger";
import { advised, counts, message, record, times } from "./support/logs";

const MILLION = 1_000_000;
const costOn = async (model, usage, timestamp = "2026-11-02T10:00:00Z", more = {}) =>
  (await totalOf([{ timestamp, response: message("a", usage, { model, ...more }) }])).cost_usd;

test("prices the iterations, never the top level too, and tells the advisor apart", async () => {
  const { total, missed_by_top_level } = await (await ledgerWith([advised("a")])).ask("overview");
  expect(total).toMatchObject({
    cost_usd: "0.081",
    executor_usd: "0.006",
    advisor_usd: "0.075",
    responses: 1,
    advisor_calls: 1,
  });
  expect(missed_by_top_level.cost_usd).toBe("0.075");
});

test("prices each kind of token", async () => {
  const cache = {
    cache_read_input_tokens: MILLION,
    cache_creation_input_tokens: 3 * MILLION,
    cache_creation: { ephemeral_1h_input_tokens: MILLION },
  };
  // 5 + 25 + 0.5 + 2 × 6.25 + 10
  expect(await costOn("claude-opus-5", counts(MILLION, MILLION, cache))).toBe("53");
});

test("sums fractions of a nano-dollar exactly", async () => {
  const usage = counts(0, 0, { cache_read_input_tokens: 1, service_tier: "batch", inference_geo: "us" });
  expect((await totalOf(times(3, (id) => message(id, usage, { model: "claude-haiku-5-5" })))).cost_usd).toBe(
    "0.0000000165",
  );
});

test.each([
  ["claude-haiku-4-5-20251001", "1"],
  ["claude-haiku-4-5@20251001", "1"],
  ["anthropic/claude-opus-4.8", "5"],
  ["claude-opus-4-0", "15"],
  ["claude-opus-5[1m]", "5"],
  ["global.anthropic.claude-haiku-4-5-20251001-v1:0", "1"],
  ["us.anthropic.claude-haiku-4-5-20251001-v1:0", "1.1"],
  ["eu.anthropic.claude-opus-4-1-20250805-v1:0", "15"],
  ["in.anthropic.claude-opus-5", "5.5"],
  ["us-gov.anthropic.claude-opus-5", "6"],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-v1", "5.5"],
  ["arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-opus-5-v1:0", "5.5"],
  ["anthropic/claude-4.5-haiku-20251001", "1"],
  ["claude-3.5-haiku", "0.8"],
  ["anthropic/claude-opus-5-fast", "10"],
  ["claude-mythos-preview", "25"],
])("knows %s", async (model, cost) => expect(await costOn(model, counts(MILLION))).toBe(cost));

test("an unknown model is unpriced, not free, and is never matched by prefix", async () => {
  const { total, rows } = await (await ledgerWith([message("a", counts(7), { model: "claude-opus-5-9" })])).ask(
    "spend",
  );
  expect(total).toMatchObject({ unpriced_responses: 1, executor_usd: null, advisor_share: null });
  expect(rows).toMatchObject([{ model: "claude-opus-5-9", cost_usd: null, input_tokens: 7 }]);
});

test("a response takes the rates of its UTC day, and an undated one today's", async () => {
  const read = counts(0, 0, { cache_read_input_tokens: MILLION });
  expect(await costOn("claude-sonnet-5-5", read, "2026-10-07T01:00:00+02:00")).toBe("0.2");
  expect(await costOn("claude-sonnet-5-5", read, "2026-10-07T00:00:00Z")).toBe("0.1");
  expect(await costOn("claude-sonnet-5-5", read, null)).toBe("0.1");
});

test("a discount from a future day does not reach an undated response", async () => {
  const ledger = await ledgerWith([message("a", counts(MILLION))]);
  await ledger.act("setDiscount", { percent: "50", from: "2099-01-01" });
  expect((await ledger.total()).cost_usd).toBe("2");
});

test("a 5-minute write of 3-haiku has a price of its own", async () =>
  expect(await costOn("claude-3-haiku-20240307", counts(0, 0, { cache_creation_input_tokens: MILLION }))).toBe("0.3"));

describe("modifiers", () => {
  test.each([
    [{ model: "eu.anthropic.claude-sonnet-5" }, "2.2"],
    [{ modelId: "us-gov.anthropic.claude-sonnet-5" }, "2.4"],
    [
      {
        url: "https://europe-west1-aiplatform.googleapis.com/v1/projects/p/locations/europe-west1/publishers/anthropic",
        body: { messages: [] },
      },
      "2.2",
    ],
    [
      {
        url: "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic",
        body: { messages: [] },
      },
      "2",
    ],
  ])("the region in the request %j makes it %s", async (request, cost) =>
    expect((await totalOf([record(message("a", counts(MILLION)), 0, { request })])).cost_usd).toBe(cost),
  );

  test("a Managed Agents thread takes those of its agent's model", async () => {
    const model = { id: "claude-opus-5", speed: "fast", inference_geo: "us" };
    expect(
      (await totalOf([{ type: "session_thread", id: "t", agent: { model }, usage: counts(MILLION) }])).cost_usd,
    ).toBe("11");
  });

  test("batch and region reach the advisor, and fast mode does not", async () => {
    const response = advised("a", { model: "claude-opus-5" });
    Object.assign(response.usage, { service_tier: "batch", inference_geo: "us", speed: "fast" });
    expect(await totalOf([response])).toMatchObject({ executor_usd: "0.0165", advisor_usd: "0.04125" });
  });

  test.each([
    ["claude-haiku-5-5", counts(100_000), "2026-11-02", "0.01"],
    ["claude-haiku-5-5", counts(100_001), "2026-11-02", "0.0500005"],
    ["claude-opus-4-6", counts(MILLION, MILLION), "2026-03-12", "47.5"],
    ["claude-opus-4-6", counts(MILLION, 0, { speed: "fast" }), "2026-02-20", "60"],
    ["claude-opus-4-6", counts(MILLION, 0, { speed: "fast" }), "2026-02-21", "30"],
    ["claude-opus-4-6", counts(MILLION, MILLION), "2026-03-13", "30"],
    [
      "claude-haiku-5-5",
      counts(MILLION, 0, { server_tool_use: { web_search_requests: 2 }, service_tier: "batch" }),
      "2026-11-02",
      "0.07",
    ],
  ])("%s with %j on %s costs %s", async (model, usage, day, cost) =>
    expect(await costOn(model, usage, day)).toBe(cost),
  );

  test.each([
    ["2026-06-01", "cyber", "5"],
    ["2026-06-02", "bio", "0"],
    ["2026-09-24", "bio", "5"],
    ["2026-09-24", "cyber", "0"],
  ])("a refusal with no output on %s for %s costs %s", async (day, category, cost) => {
    expect(
      await costOn("claude-opus-5", counts(MILLION), day, { stop_reason: "refusal", stop_details: { category } }),
    ).toBe(cost);
  });
});

test("own prices and discounts change history from their day, and can be taken back", async () => {
  const ledger = await ledgerWith([
    record(message("a", counts(MILLION), { model: "House-Model" })),
    record(message("b", counts(MILLION)), 0),
    record(message("c", counts(MILLION)), 1440),
  ]);
  await ledger.act("setPrice", { model: "House-Model", input: "7", cache_read: "1", output: "9" });
  expect(await ledger.total()).toMatchObject({ cost_usd: "11", unpriced_responses: 0 });
  await ledger.act("setPrice", { model: "claude-sonnet-5", from: "2026-11-03", input: 20, cache_read: 1, output: 9 });
  await ledger.act("setDiscount", { percent: "12.5", from: "2026-11-03" });
  expect((await ledger.total()).cost_usd).toBe("26.5");
  expect((await ledger.ask("conversations")).conversations.map((row) => row.cost_usd)).toEqual(["17.5", "7", "2"]);
  await ledger.act("deletePrice", { model: "claude-sonnet-5", from: "2026-11-03" });
  await ledger.act("deleteDiscount", { from: "2026-11-03" });
  expect((await ledger.total()).cost_usd).toBe("11");
  expect(() => ledger.act("setDiscount", { percent: "101" })).toThrow("at most 100");
  expect(() => ledger.act("setPrice", { model: "m", input: "1,5", cache_read: 1, output: 1 })).toThrow(
    "input: Its comma could mark decimals or thousands",
  );
});

test("money is rounded only to show it, and never to nothing", () => {
  expect(["0.0004", "1.005", "1234.5", "0", null].map(dollars)).toEqual([
    "$0.0004",
    "$1.01",
    "$1,234.50",
    "$0.00",
    "—",
  ]);
});
