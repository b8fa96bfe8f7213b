import { expect, test } from "vitest";
import { budgetStatuses } from "@/lib/admin/budgets/status";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, times } from "./support/logs";
import { TODAY } from "./support/processes";
import { eventually, sandbox } from "./support/sandbox";

const NOVEMBER_11 = Date.UTC(2026, 10, 11);
const calls = (from, count, minutes = 0, options = {}) =>
  times(count, (id) => record(advised(from + id, options), minutes, { tags: { team: "<!channel>" } }));

test("a budget follows its filter and month, and forecasts from the pace so far", async () => {
  const ledger = await ledgerWith(calls(0, 4), calls(10, 4, -3 * 1440), [record(advised("other team"))]);
  await ledger.act("setBudget", { name: "b", monthly_usd: "0.3", filter: ["tag:team=<!channel>", "model=opus-5"] });
  expect(await budgetStatuses(await ledger.ledger(), NOVEMBER_11)).toMatchObject([
    { spent_usd: "0.3", forecast_usd: "0.9", forecast_over: true, exceeded: false },
  ]);
  expect(await budgetStatuses(await ledger.ledger(), Date.UTC(2026, 10, 2))).toMatchObject([{ forecast_usd: null }]);
  await expect(ledger.act("setBudget", { name: "empty" })).rejects.toThrow("Give a monthly limit");
});

test("the webhook is told once for each threshold and month, as text, and again only after a failure", async () => {
  const hook = await sandbox().mock((_, __, number) => ({ status: number === 1 ? 500 : 200 }));
  const ledger = await ledgerWith(calls(0, 10));
  await ledger.act("setBudget", {
    name: "b",
    monthly_usd: "1",
    max_truncation_percent: 10,
    filter: "tag:team=<!channel>",
  });
  await ledger.act("setWebhook", { url: `${hook.url}/secret-path` });
  const check = async (now = NOVEMBER_11 + 120_000) => sendNotices(await ledger.ledger(), now);
  expect(await check(NOVEMBER_11)).toEqual(["The webhook answered 500."]);
  expect(JSON.stringify(await ledger.act("showWebhook"))).toMatch(/^(?!.*secret-path).*answered 500/);
  await Promise.all([check(), check()]);
  await ledger.add(calls(20, 3, 0, { stop: "max_tokens" }));
  await check();
  await check();
  await ledger.add(calls(30, 20, 30 * 1440));
  await check(Date.UTC(2026, 11, 5));
  const texts = hook.requests.slice(1).map(({ body }) => JSON.parse(body).text);
  expect(texts).toEqual(
    ["80%", "over its limit: $1.05 of $1.00", "above the ceiling", "spent in 2026-12"].map((part) =>
      expect.stringContaining(part),
    ),
  );
  expect(texts[0]).toContain("&lt;!channel&gt;");
  expect(() => ledger.act("setWebhook", { url: "http://hooks.example/plain" })).toThrow("https");
});

test("budget check exits 1 once a budget is passed, and a server tells the webhook by itself", async () => {
  const box = sandbox({ now: TODAY });
  const hook = await box.mock(() => ({}));
  await box.run(["budget", "set", "all", "--monthly-usd", "0.05"]);
  await box.run(["webhook", "set", hook.url]);
  expect(await box.run(["budget", "check"])).toMatchObject({ status: 0, stdout: expect.stringContaining("$0.05") });
  await (await box.serve()).api(`/imports?at=${TODAY}`, { body: [advised("a")] });
  await eventually(() => hook.requests.length).toBe(1);
  expect(await box.run(["budget", "check"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("over budget"),
  });
  expect(hook.requests).toMatchObject([{ body: expect.stringContaining("$0.08 of $0.05") }]);
});

const statusOf = async (ledger, budget) => {
  await ledger.act("setBudget", { name: "b", ...budget });
  return (await budgetStatuses(await ledger.ledger(), Date.UTC(2026, 10, 6)))[0];
};

test.each([
  ["on_track", { monthly_usd: 100, filter: "tag:team=<!channel>" }],
  ["matches_nothing", { monthly_usd: 100, filter: "tag:team=<!Channel>" }],
  ["no_spend", { monthly_usd: 100, filter: "tag:team=earlier" }],
  ["cannot_tell", { monthly_usd: 100, filter: "tag:team=unpriced" }],
  ["cannot_tell", { max_truncation_percent: 5, filter: ["tag:team=<!channel>", "role=executor"] }],
])("a budget is on track only where that is known: %s", async (state, budget) => {
  const ledger = await ledgerWith(calls(0, 2), [
    record(message("u", counts(9), { model: "house" }), 0, { tags: { team: "unpriced" } }),
    record(advised("old"), -10 * 1440, { tags: { team: "earlier" } }),
  ]);
  expect((await statusOf(ledger, budget)).state).toBe(state);
});

test("a budget is not said to be on track before its month has a forecast", async () => {
  const ledger = await ledgerWith(calls(0, 2));
  await ledger.act("setBudget", { name: "b", monthly_usd: 1.7 });
  const [status] = await budgetStatuses(await ledger.ledger(), Date.UTC(2026, 10, 2, 12));
  expect(status).toMatchObject({ state: "too_early", spent_usd: "0.162", forecast_usd: null });
});

test("undated spend that could pass a limit is named, and fails the check", async () => {
  const box = sandbox();
  await box.run(["import", box.write("log.jsonl", [advised("a")])]);
  await box.run(["budget", "set", "all", "--monthly-usd", "$1,000"]);
  const undated = expect.stringContaining("1 undated response: $0.08");
  expect(await box.run(["budget", "check"])).toMatchObject({ status: 0, stdout: undated });
  await box.run(["budget", "set", "all", "--monthly-usd", "0.05"]);
  expect(await box.run(["budget", "check"])).toMatchObject({ status: 1, stdout: undated });
});

test("saving a budget again keeps what it leaves out, and none takes a part away", async () => {
  const box = sandbox();
  const set = async (...flags) => {
    await box.run(["budget", "set", "b", ...flags]);
    return (await box.json("budget", "list")).budgets[0];
  };
  await set("--monthly-usd", "5", "--max-truncation-percent", "10%", "--filter", "role=advisor", "--tz", "Asia/Tokyo");
  const kept = { monthly_usd: "7", max_truncation_percent: 10, filter: ["role=advisor"], tz: "Asia/Tokyo" };
  expect(await set("--monthly-usd", "7")).toMatchObject(kept);
  expect(await set("--max-truncation-percent", "none", "--filter", "none")).toMatchObject({
    ...kept,
    max_truncation_percent: null,
    filter: [],
  });
});

async function overBudget(answer) {
  const hook = await sandbox().mock(answer);
  const ledger = await ledgerWith(calls(0, 10));
  await ledger.act("setBudget", { name: "b", monthly_usd: "0.8" });
  await ledger.act("setWebhook", { url: `${hook.url}/secret-path` });
  const check = async (later = 0) => sendNotices(await ledger.ledger(), NOVEMBER_11 + later);
  return { hook, ledger, check, shown: () => ledger.act("showWebhook") };
}

test("spend that jumps past a limit and falls back sends nothing more", async () => {
  const { hook, ledger, check } = await overBudget(() => ({}));
  await check();
  expect(await statusOf(ledger, { max_truncation_percent: 50 })).toMatchObject({ over_spend: true });
  await check();
  await ledger.act("setDiscount", { percent: 10 });
  expect((await statusOf(ledger, {})).spent_share).toBeCloseTo(0.91, 2);
  await check();
  expect(hook.requests).toHaveLength(1);
});

test("a refusal shows its reason and is not retried, until a test succeeds", async () => {
  const { hook, ledger, check, shown } = await overBudget((_, __, number) =>
    number === 1 ? { status: 410, text: "channel_is_archived" } : {},
  );
  await check();
  await check(3_600_000);
  expect(hook.requests).toHaveLength(1);
  expect(await shown()).toMatchObject({ error: "The webhook answered 410 (channel_is_archived).", will_retry: false });
  await ledger.act("testWebhook");
  expect((await shown()).error).toBeNull();
  await check();
  expect(hook.requests[2].body).toContain("over its limit");
});

test("Retry-After holds back every message, and the error goes with its budget", async () => {
  const { hook, ledger, check, shown } = await overBudget(() => ({
    status: 429,
    text: "Slow down, /secret-path",
    headers: { "retry-after": "600" },
  }));
  await ledger.act("setBudget", { name: "c", monthly_usd: "0.5" });
  await check();
  await check(300_000);
  await expect(ledger.act("testWebhook")).rejects.toThrow("asked for a pause");
  expect(hook.requests).toHaveLength(1);
  expect(await shown()).toMatchObject({ error: "The webhook answered 429.", will_retry: true });
  await ledger.act("deleteBudget", { name: "b" });
  expect((await shown()).error).toBeNull();
});

test("messages are a second apart, whoever sends them", async () => {
  const additions = [];
  const { ledger, check } = await overBudget(() => additions.push(Date.now()) && {});
  await ledger.act("setBudget", { name: "c", monthly_usd: "0.5" });
  await Promise.all([check(), check()]);
  expect(additions).toHaveLength(2);
  expect(additions[1] - additions[0]).toBeGreaterThanOrEqual(1000);
});
