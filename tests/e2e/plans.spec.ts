import { expect } from "@playwright/test";
import { open, test } from "./fixtures";

const amountsIn = (text) => text.match(/\$[\d,]+\.\d+/g) ?? [];
const cents = (amount) => Math.round(100 * Number(amount.replace(/[$,]/g, "")));

test("the sample's plans add up, and every link finds the same dollars", async ({ page }) => {
  test.slow();
  await open(page, "/simulate?data=sample");
  await expect(page).toHaveURL(/\/plans\?data=sample/);
  const [headline] = amountsIn(await page.getByRole("status").first().innerText());
  const savings = await page.locator("section[id^=plan-] > div:first-child").allInnerTexts();
  expect(savings.flatMap(amountsIn).reduce((total, amount) => total + cents(amount), 0)).toBe(cents(headline));

  const links = await page
    .locator("section[id^=plan-] a")
    .evaluateAll((all) => all.map((link) => [link.getAttribute("href"), link.textContent]));
  expect(links.filter(([, text]) => amountsIn(text).length > 0).length).toBeGreaterThan(3);
  for (const [href, text] of links) {
    await page.goto(href);
    const amounts = amountsIn(text);
    if (amounts.length === 0) await expect(page.getByText("This cannot be shown")).toHaveCount(0);
    for (const amount of amounts) await expect(page.getByRole("status").first(), href).toContainText(amount);
    if (text === "See the calls") await expect(page.getByRole("region", { name: "Advisor calls" })).toBeVisible();
  }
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
  await open(page, `/compare?data=sample&tz=UTC&from=${change.after_to}&to=${change.after_to}`);
  await expect(page.getByText("None in this period")).toBeVisible();
});
