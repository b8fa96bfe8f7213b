import { expect } from "@playwright/test";
import { workload } from "../support/workloads";
import { open, test, threeCalls } from "./fixtures";

const amountsIn = (text) => text.match(/\$[\d,]+\.\d+/g) ?? [];
const cents = (amount) => Math.round(100 * Number(amount.replace(/[$,]/g, "")));

for (const scope of ["", "&filter=source%3Dapi&filter=executor_model%3Dsonnet-5-5&filter=executor_model%3Dopus-5-5"])
  test(`the sample's plans add up, and every link finds the same dollars${scope && ", under a filter"}`, async ({
    page,
  }) => {
    test.slow();
    await open(page, `/plans?data=sample${scope}`);
    const [headline] = amountsIn(await page.getByRole("status").first().innerText());
    const savings = await page.locator("section[id^=plan-] > div:first-child .text-good").allInnerTexts();
    expect(savings.reduce((total, text) => total + cents(amountsIn(text)[0]), 0)).toBe(cents(headline));
    await expect(page.getByRole("link", { name: /Saved so far/ })).toBeVisible();

    const links = await page
      .locator("main :is(section, .card) a:not([download])")
      .evaluateAll((all) => all.map((link) => [link.getAttribute("href"), link.textContent]));
    expect(links.filter(([, text]) => amountsIn(text).length > 0).length).toBeGreaterThan(3);
    for (const [href, text] of links) {
      await page.goto(href);
      await expect(page.getByText("This cannot be shown")).toHaveCount(0);
      const lines = page.locator("[aria-current=step]");
      const shown = href.startsWith("/compare")
        ? page.locator("#changes")
        : (await lines.count())
          ? lines
          : page.getByRole("status").first();
      for (const amount of amountsIn(text)) await expect(shown, href).toContainText(amount);
      if (text === "See the calls") await expect(page.getByRole("region", { name: "Advisor calls" })).toBeVisible();
    }
  });

test("too few requests to judge leave the saving unknown, and not zero", async ({ page, server }) => {
  await server.api("/imports", { body: threeCalls().slice(0, 1) });
  await open(page, "/plans");
  await expect(page.getByRole("status").first()).toContainText("Too few requests");
  await expect(page.getByRole("main")).not.toContainText("$0.00");
});

test("an admin sets a fleet's step aside, and reopens it for one workload", async ({ page, box }) => {
  const fleet = ["shop", "site"].flatMap((team) => workload({ of: "main", team, ttl: "5m", gap: 10, perDay: 2 }));
  await box.run(["import", box.write("fleet.jsonl", fleet)]);
  await open(page, "/plans");
  const card = page.locator("section[id^=plan-fleet]");
  await card.getByText("Set aside…").click();
  await card.getByLabel("Why").fill("<b>Next quarter</b>");
  await card.getByRole("button", { name: "Set aside" }).click();
  await expect(page.getByText("<b>Next quarter</b>")).toHaveCount(2);
  await expect(page.getByRole("status").first()).toContainText("Nothing more to change");
  await page.getByRole("button", { name: "Reopen" }).first().click();
  await expect(page.getByRole("status").first()).toContainText("a month in 1 workload");
});

test("a change of settings leads to the days before it against the days after", async ({ page, server }) => {
  const [change] = (await server.api("/changes?data=sample")).body.changes;
  await open(page, `/compare?data=sample&tz=UTC&from=${change.day}&to=${change.day}`);
  await page
    .getByRole("region", { name: "Changes of settings" })
    .getByRole("link", { name: change.team })
    .first()
    .click();
  await expect(page).toHaveURL(new RegExp(`from=${change.day}.*vs_to=${change.before_to}`));
  await open(page, `/compare?data=sample&tz=UTC&from=2020-01-01&to=2020-01-01`);
  await expect(page.getByRole("region", { name: "Changes of settings" })).toHaveCount(0);
});
