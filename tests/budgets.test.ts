import { expect, test } from "vitest";
import { sendAlerts } from "@/lib/admin/budgets/alerts";
import { budgetStatuses } from "@/lib/admin/budgets/status";
import { ledgerWith } from "./support/ledger";
import { advised, record, times } from "./support/logs";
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
  expect(() => ledger.act("setBudget", { name: "empty" })).toThrow("Give a monthly limit");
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
  const check = async (now = NOVEMBER_11) => sendAlerts(await ledger.ledger(), now);
  await expect(check()).rejects.toThrow("500");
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
  const box = sandbox();
  const hook = await box.mock(() => ({}));
  await box.run(["budget", "set", "all", "--monthly-usd", "0.05"]);
  await box.run(["webhook", "set", hook.url]);
  expect((await box.run(["budget", "check"])).status).toBe(0);
  await (await box.serve()).api(`/imports?at=${Date.now()}`, { body: [advised("a")] });
  await eventually(() => hook.requests.length).toBe(1);
  expect(await box.run(["budget", "check"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("over budget"),
  });
  expect(hook.requests).toHaveLength(1);
});
