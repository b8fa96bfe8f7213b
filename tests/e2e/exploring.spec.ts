import { expect } from "@playwright/test";
import { addDays, utcDay } from "../../lib/calendar";
import { dayName } from "../../lib/format";
import { Dice } from "../../lib/sample/dice";
import { sampleLogs } from "../../lib/sample/logs";
import { TEAMS } from "../../lib/sample/teams";
import { advised, counts, message, record, requestWith, times } from "../support/logs";
import { TODAY } from "../support/processes";
import { open, test, threeCalls } from "./fixtures";

const DAY = 1440;
const rowsOf = (page, name) => page.getByRole("region", { name, exact: true }).getByRole("row");
const link = (page, name) => page.getByRole("link", { name, exact: typeof name === "string" });

const FAULTS = [
  [{ executorCache: "broken" }, "'s cache stopped hitting", "Fewer cache hits"],
  [{ conversationsADay: 24 }, " made more requests", "More requests"],
  [{ firstPrompt: [90_000, 100_000] }, "'s prompts grew", "Larger prompts"],
  [{ executor: "claude-fable-5-2" }, " moved to a costlier model", "A costlier model or rate"],
  [{ consults: 0.7 }, " spent more on advice", "More spent on advice"],
];

// FAULT_SEED plants another fault.
for (const seed of process.env.FAULT_SEED ? [Number(process.env.FAULT_SEED)] : [1, 2, 3]) {
  test(`a fault planted at random is found from Overview by clicking (seed ${seed})`, async ({ page, server }) => {
    const dice = new Dice(seed * 7919);
    const names = times(4, () => dice.id("team").slice(-6));
    const [culprit, [fault, event, cause], daysAgo] = [dice.pick(names), dice.pick(FAULTS), dice.between([3, 7])];
    const usual = { ...TEAMS[0], conversationsADay: 6, isNightly: true, consults: 0.05 };
    const teams = names.map((name) => ({ ...usual, name, changes: name === culprit ? [{ daysAgo, ...fault }] : [] }));
    const end = Date.UTC(2026, 10, 20) - 1;
    await server.api("/imports", { body: [...sampleLogs({ seed, end, days: 14, scale: 1, teams })].join("") });

    await open(page, "/?tz=UTC");
    const news = new RegExp(`up \\d+%: ${culprit}${event}.* ${dayName(addDays(utcDay(end), 1 - daysAgo))}\\.`);
    await expect(page.getByText(news)).toBeVisible();
    await link(page, "What changed, and why").click();
    const driver = rowsOf(page, "The drivers of the change").nth(1);
    await expect(driver).toContainText(new RegExp(`^${culprit}\\+\\$[\\d.]+${cause}`));
    await driver.getByRole("link", { name: cause }).click();
    await expect(page.getByRole("button", { name: `Remove the filter team: ${culprit}` })).toBeVisible();
  });
}

/** Customer n spends n + 1 cents. Far more is spent with no customer. */
const customers = () => [
  ...times(450, (id) => record(message(id, counts(5000 * (id + 1))), id * 7, { tags: { customer: `c${id}` } })),
  ...times(10, (id) => record(message(`none${id}`, counts(50_000_000)))),
];

test("any of many customers is found, in Explore and in the filter, and so is none", async ({ page, server }) => {
  await server.api("/imports", { body: customers() });
  await open(page, "/explore");
  await page.getByLabel("Group by").selectOption("tag:customer");
  const rows = rowsOf(page, "Spend by customer");
  await expect(rows.nth(1)).toContainText("No customer$1,000.00");
  await expect(rows.nth(2).locator("[style*=executor]")).toHaveAttribute("style", /width: ?100%/);
  await link(page, "Next page").click();
  await expect(page.getByText("26–50 of 451 rows")).toBeVisible();
  await link(page, "Spend").last().click();
  await expect(rows.nth(1)).toContainText("c0$0.01");
  await page.getByRole("searchbox").fill("c99");
  await page.getByRole("searchbox").press("Enter");
  await expect(rows).toHaveText([/Customer/, /^c99\$1\.00/]);

  await open(page, "/");
  const values = page.getByRole("list", { name: "Values, costliest first" }).getByRole("button");
  await page.getByRole("button", { name: "Filter", exact: true }).click();
  await expect(values).toContainText(["No customer $1,000.00", "c449 $4.50", "c448 $4.49"]);
  await values.first().click();
  await expect(link(page, /Total spend/)).toContainText("$1,000.00");
  await page.getByRole("button", { name: "Filter", exact: true }).click();
  await page.getByLabel("Search").fill("c99");
  await expect(values).toHaveText(["c99 $1.00"]);
  await page.getByLabel("Search").press("Enter");
  await expect(link(page, /Total spend/)).toContainText("$1,001.00");
});

test.describe("in Tokyo", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("a bar opens its day by the hour, and a link with a period shows the same in another zone", async ({
    page,
    server,
    browser,
  }) => {
    await server.api("/imports", { body: times(4, (id) => record(message(id, counts(1e6 * 2 ** id)), id * 600)) });
    await open(page, "/");
    await expect(page.getByText("Days are in Asia/Tokyo")).toBeVisible();
    const bar = page.locator(".recharts-bar-rectangle path").nth(1);
    await bar.hover();
    await expect(page.getByText("Nov 3, 2026", { exact: true })).toBeVisible();
    await bar.click();
    await expect(page.getByRole("heading", { name: "Spend by hour" })).toBeVisible();
    await expect(link(page, /Total spend/)).toContainText("$12.00");
    const links = [page.url()];
    await open(page, "/");
    await page.getByRole("button", { name: /Period/ }).click();
    for (const edge of ["From", "To"]) await page.getByLabel(edge, { exact: true }).fill("2026-11-03");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(link(page, /Total spend/)).toContainText("$12.00");
    const elsewhere = await browser.newPage({ timezoneId: "America/Los_Angeles" });
    for (const address of [...links, page.url()]) {
      await open(elsewhere, address);
      await expect(link(elsewhere, /Total spend/)).toContainText("$12.00");
    }
    await elsewhere.close();
  });
});

test("a passed budget stays in sight of an empty period", async ({ page, server }) => {
  await server.api("/imports", {
    body: [{ timestamp: new Date(TODAY).toISOString(), response: message("a", counts(1e6)) }],
  });
  await server.api("/budgets", { method: "PUT", json: { name: "Small", monthly_usd: 1 } });
  const choose = async (name) => {
    await page.getByRole("button", { name: /Period/ }).click();
    await page.getByRole("button", { name, exact: true }).click();
  };
  await open(page, "/");
  await choose("Last week");
  await expect(page).toHaveURL(/from=/);
  const from = new URL(page.url()).searchParams.get("from");
  expect(new Date(from).getUTCDay()).toBe(1);
  await expect(page).toHaveURL(new RegExp(`from=${from}&to=${addDays(from, 6)}`));
  await expect(page.getByRole("list", { name: "Passed budgets" })).toBeInViewport();
  await link(page, "Show all data").click();
  await expect(link(page, /Total spend/)).toContainText("$2.00");
});

test("a timeline shows its days, and each cache miss with its cause and cost", async ({ page, server }) => {
  const written = (tokens) => counts(0, 10, { cache_creation_input_tokens: tokens });
  const usages = [
    written(100_000),
    { ...written(1000), cache_read_input_tokens: 100_000 },
    written(102_000),
    written(103_000),
  ];
  const minutes = [0, 1, DAY, DAY + 1];
  const labels = { conversation_id: "c1", tags: { customer: "Acme" } };
  await server.api("/imports", {
    body: [...usages.map((usage, id) => record(message(id, usage), minutes[id], labels)), message("x")],
  });
  await open(page, "/conversations?tz=UTC");
  await page.getByRole("searchbox").fill("acme");
  await page.getByRole("searchbox").press("Enter");
  await expect(rowsOf(page, "Conversations").last()).toContainText(/customer: Acme.*2 cache misses, \$0\.47/);
  await link(page, "c1").click();
  await expect(rowsOf(page, "The conversation's steps")).toHaveText([
    /^Time/,
    /^Nov 210:00:00/,
    /^10:01:00/,
    /^Nov 310:00:00.*Cache miss, \$0\.23 lostThe cache had expired/,
    /^10:01:00.*Cache miss.*The start of the prompt changed/,
  ]);
  const chart = page.getByRole("figure", { name: "Prompt tokens by step" });
  await expect(chart.getByText("Cache miss")).toBeVisible();
  await expect(chart.locator(".recharts-reference-line [stroke-dasharray]")).toHaveCount(2);
});

test("Advice names the team that was cut off, keeps a cap with an outcome, and draws a lone day in the tile's colour", async ({
  page,
  server,
}) => {
  const other = record(advised("x", { stop: "max_tokens", output: 1024 }), 20 * DAY, {
    tags: { team: "docs" },
    request: requestWith({ max_tokens: 1024 }),
  });
  const again = record(advised("y", { stop: "max_tokens", output: 2048 }), 5, {
    tags: { team: "search" },
    request: requestWith({ max_tokens: 2048 }),
  });
  await server.api("/imports", { body: [...threeCalls(), again, other] });
  await open(page, "/advice");
  await expect(page.getByText("Advice was cut off most in search: 2 of its 4 calls.")).toBeVisible();
  const colourOf = (locator, property) =>
    locator.first().evaluate((node, name) => getComputedStyle(node)[name], property);
  const dots = page.locator(".recharts-line-dot[fill*=warn]");
  await expect(dots).toHaveCount(2);
  expect(await colourOf(dots, "fill")).toBe(
    await colourOf(link(page, /^Truncated \d/).getByText("Truncated"), "color"),
  );

  const cap = rowsOf(page, "Rates by cap").filter({ hasText: /^2,048/ });
  await expect(cap.getByRole("cell")).toHaveText(["2,048", "4", "2 50%", "$0.20", "0%"]);
  await cap.getByRole("link").click();
  await expect(rowsOf(page, "Advisor calls")).toHaveCount(5);
  await link(page, "Truncated").click();
  await expect(rowsOf(page, "Advisor calls")).toHaveText([/Cap$/, /2,048$/, /2,048$/]);
});

test("a chart of rates that are all zero runs to 100%", async ({ page, server }) => {
  // The chart is shown for the truncated call, which is undated and so is not in it.
  const undated = advised("c", { stop: "max_tokens" });
  await server.api("/imports", { body: [record(advised("a"), 0), record(advised("b"), 2 * DAY), undated] });
  await open(page, "/advice");
  await expect(page.getByRole("figure").getByText(/%$/)).toHaveText(["0%", "25%", "50%", "75%", "100%"]);
});

test("on a phone, a long team name leaves Compare's change in sight, and no page speaks in riddles", async ({
  page,
  server,
}) => {
  const tags = { team: "customer-success-platform-and-internal-tooling-emea" };
  await server.api("/imports", {
    body: [0, DAY, DAY + 1].map((at) => record(advised(at), at, { tags, conversation_id: "c1" })),
  });
  await page.setViewportSize({ width: 375, height: 2000 });
  await open(page, "/compare?tz=UTC");
  await expect(rowsOf(page, "The drivers of the change").nth(1).getByRole("cell").nth(1)).toBeInViewport({ ratio: 1 });
  for (const path of ["/compare", "/imports", "/conversation?id=c1"]) {
    await open(page, path);
    await expect(page.getByRole("main")).not.toContainText(/Mending what|Less or more|A gap runs/);
  }
});
