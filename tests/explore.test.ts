import { expect, test } from "vitest";
import { sampleLogs } from "@/lib/sample/logs";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, requestWith, times } from "./support/logs";

const DAY = 1440;
const of = (team, conversation_id, more = {}) => ({ conversation_id, tags: { team, ...more } });
const SECOND_DAY = { from: "2026-11-03", to: "2026-11-03" };

// On Nov 3, a spends $4 in two conversations, b $3.20 in one, and c $0.162 on two calls, one of them cut off.
const ledger = await ledgerWith([
  record(message("a0", counts(3_000_000)), 0, of("a", "a0")),
  record(message("d0", counts(500_000)), 0, of("gone", "d0")),
  record(message("a1", counts(1_000_000)), DAY, of("a", "a1", { customer: "Acme" })),
  record(message("a2", counts(1_000_000), { model: "global.anthropic.claude-sonnet-5" }), DAY + 90, of("a", "a2")),
  record(message("b1", counts(1_500_000, 0, { cache_read_input_tokens: 1_000_000 })), DAY, of("b", "b1")),
  record(advised("c1"), DAY, { ...of("c", "c1"), request: requestWith({ max_tokens: 2048 }) }),
  record(advised("c2", { stop: "max_tokens" }), DAY, { ...of("c", "c2"), request: requestWith({ max_tokens: 2048 }) }),
]);
const teamsBy = async (options) =>
  (await ledger.ask("explore", { ...SECOND_DAY, ...options })).rows.map((row) => row.team);

test("a row has its split, change, cost per conversation, hit rate and truncation", async () => {
  expect((await ledger.ask("explore", SECOND_DAY)).rows).toMatchObject([
    {
      team: "a",
      cost_usd: "4",
      change_usd: "-2",
      conversations: 2,
      per_conversation_usd: "2",
      truncation_rate: null,
    },
    { team: "b", cost_usd: "3.2", change_usd: "3.2", change_share: null, hit_rate: 0.4 },
    { team: "c", executor_usd: "0.012", advisor_usd: "0.15", truncation_rate: 0.5 },
  ]);
});

test.each([
  [{ sort: "cost", order: "asc" }, "c b a"],
  [{ sort: "executor" }, "a b c"],
  [{ sort: "advisor" }, "c a b"],
  [{ sort: "change" }, "b c gone a"],
  [{ sort: "per_conversation" }, "b a c"],
  [{ sort: "hit_rate" }, "b a c"],
  [{ sort: "truncation", order: "asc" }, "c a b"],
  [{ sort: "name", order: "desc" }, "c b a"],
  [{ by: "team,tag:customer", search: "acm" }, "a"],
])("%j gives %s", async (options, teams) => {
  expect((await teamsBy(options)).join(" ")).toBe(teams);
});

test.each([
  "model",
  "role,model",
  "day",
  "month,tag:team",
  "tag:customer,week",
  "conversation",
  "advisor_model,source",
])("by %s, joined pages equal the report, and the chart's stacks add up", async (by) => {
  const rows = [];
  for (let page = { next_cursor: undefined }; page.next_cursor !== null; rows.push(...page.rows)) {
    page = await ledger.ask("explore", { by, limit: 2, cursor: page.next_cursor, sort: "per_conversation" });
    for (const { stacks, rest_usd, cost_usd } of page.series)
      expect([...stacks, rest_usd].reduce((sum, cost) => sum + Number(cost), 0)).toBeCloseTo(Number(cost_usd), 9);
  }
  const costs = (all) => all.map((row) => `${by.split(",").map((name) => row[name])} ${row.cost_usd}`).sort();
  expect(costs(rows)).toEqual(costs((await ledger.ask("spend", { by })).rows));
  expect(rows.every((row) => row.conversations > 0)).toBe(true);
});

test("a tag that differs on every response is searched, sorted and paged", async () => {
  const many = await ledgerWith(
    times(900, (id) => record(message(id, counts(1000 * (id + 1))), id, { tags: { request: `r${id}` } })),
  );
  const ask = (options) => many.ask("explore", { by: "tag:request", limit: 2, ...options });
  expect(await ask({ cursor: "2" })).toMatchObject({
    row_count: 900,
    next_cursor: "4",
    rows: [{ "tag:request": "r897" }, { "tag:request": "r896" }],
  });
  expect(await ask({ search: "R89", order: "asc" })).toMatchObject({ row_count: 11, rows: [{ cost_usd: "0.18" }, {}] });
});

test("three dimensions, or two times, are refused", async () => {
  await expect(ledger.ask("explore", { by: "role,model,day" })).rejects.toThrow("one dimension or two");
  await expect(ledger.ask("explore", { by: "day,month" })).rejects.toThrow("only one of hour, day");
});

test("a row that is unpriced on one side has no change", async () => {
  const { rows } = await (
    await ledgerWith(
      [0, DAY].flatMap((at) => [
        record(message(`a${at}`), at, of("a")),
        record(message(`b${at}`, counts(9), at ? { model: "new" } : {}), at, of("b")),
      ]),
    )
  ).ask("explore", SECOND_DAY);
  expect(rows).toMatchObject([{ change_usd: "0" }, { cost_usd: null, change_usd: null }]);
});

test("a day opens by the hour, in its zone, also when the clocks change", async () => {
  const { hours } = await ledger.ask("overview", { ...SECOND_DAY, tz: "Asia/Kathmandu", filter: "tag:team=a" });
  expect(hours.filter((hour) => hour.cost_usd !== "0")).toMatchObject([
    { hour: "2026-11-03T09:15:00.000Z", cost_usd: "2" },
    { hour: "2026-11-03T11:15:00.000Z", cost_usd: "2" },
  ]);
  const long = await ledgerWith([record(message("a"), -DAY)]);
  expect((await long.ask("overview", { tz: "America/New_York" })).hours).toHaveLength(25);
});

test("conversations are found by name or label, and show their labels", async () => {
  const found = async (search) => (await ledger.ask("conversations", { search })).conversations;
  expect(await found("ACME")).toMatchObject([
    { conversation: "a1", labels: expect.arrayContaining(["tag:team=a", "tag:customer=Acme"]) },
  ]);
  expect(await found("b1")).toMatchObject([{ conversation: "b1" }]);
  expect(await found("%")).toEqual([]);
});

test("advice is counted and costed by team and by cap", async () => {
  const row = { calls: 2, truncated_calls: 1, cost_usd: "0.15" };
  expect(await ledger.ask("outcomes")).toMatchObject({
    by_team: [{ team: "c", filter: ["team=c"], ...row }],
    by_cap: [{ max_tokens: 2048, ...row }],
  });
});

test("the sample has six teams, a broken cache, an uncached job, a runaway conversation and thousands of customers", async () => {
  const sample = await ledgerWith(
    [...sampleLogs({ seed: 1, end: Date.UTC(2026, 11, 31) - 1, days: 60, scale: 1 })].join(""),
  );
  const { news, total, rankings } = await sample.ask("overview");
  expect(news.text).toContain("agent's cache stopped hitting on Dec 25");
  expect(total.advisor_share).toBeLessThan(0.45);
  expect(total.responses).toBeLessThan(21_000);
  expect(rankings.map(({ rows }) => rows.filter((row) => row.value).length)).toEqual([6, 2]);
  expect((await sample.ask("explore", { sort: "hit_rate", order: "asc" })).rows[0]).toMatchObject({
    team: "enrichment",
    hit_rate: 0,
  });
  expect((await sample.ask("explore", { by: "tag:customer" })).row_count).toBeGreaterThan(2000);
  const [first, second] = (await sample.ask("conversations")).conversations;
  expect(Number(first.cost_usd)).toBeGreaterThan(2 * Number(second.cost_usd));
});
