import { expect } from "@playwright/test";
import { counts, message } from "../support/logs";
import { TODAY } from "../support/processes";
import { open, test, threeCalls } from "./fixtures";

async function submit(page, button, fields) {
  const form = page.locator("form", { has: page.getByRole("button", { name: button }) });
  for (const [label, value] of Object.entries(fields)) await form.getByLabel(label, { exact: true }).fill(value);
  await form.getByRole("button", { name: button }).click();
}

test("an admin prices an unknown model, sets a discount and passes a budget", async ({ page, server, box }) => {
  await server.api(`/imports?at=${TODAY}`, { body: [message("a", counts(1_000_000), { model: "<b>house</b>" })] });
  await open(page, "/");
  await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("Unknown");
  await expect(page.getByRole("link", { name: /Advisor's share/ })).toHaveCount(0);
  await page.getByRole("link", { name: "Price <b>house</b>" }).click();
  await submit(page, "Save the price", { Input: "10", "Cache read": "1", Output: "fifty" });
  await expect(page.getByLabel("Output", { exact: true })).toHaveAccessibleDescription(/^It must be a number/);
  await submit(page, "Save the price", { Output: "$50" });
  await expect(page.getByRole("row", { name: /<b>house<\/b>.*\$10\.00/ })).toBeVisible();
  await submit(page, "Save the discount", { Percent: "20%" });
  await expect(page.getByText("20% from the start")).toBeVisible();

  const hook = await box.mock(() => ({}));
  await open(page, "/settings/budgets");
  await submit(page, "Save the budget", { Name: "Everything", "USD per month": "5" });
  await submit(page, "Save the webhook", { URL: hook.url });
  await expect.poll(() => hook.requests[0]?.body).toContain("$8.00 of $5.00");
  await open(page, "/");
  await open(page, "/?from=2027-01-01&to=2027-01-31");
  await expect(page.getByRole("listitem").filter({ hasText: "Everything" }).last()).toContainText(
    "Over budgetThis month$8.00 of $5.00",
  );
  for (const path of ["/", "/?from=2020-01-01&to=2020-01-02"]) {
    await open(page, path);
    await expect(page.getByRole("list", { name: "Passed budgets" })).toBeInViewport();
  }
});

test("the Console's CSV is set against the logs", async ({ page, server, box }) => {
  await server.api("/imports", { body: threeCalls() });
  await open(page, "/statement");
  await page
    .getByLabel("CSV file")
    .setInputFiles(box.write("bill.csv", "usage_date_utc,model,cost_usd\n2026-11-02,Claude Opus 5,0.50\n"));
  await page.getByRole("button", { name: "Add the report" }).click();
  await expect(
    page.getByRole("region", { name: "The bill by day and model" }).getByRole("row", { name: /opus-5/ }),
  ).toContainText("$0.50$0.25$0.25Traffic that was not logged");
  await expect(page.getByText("The stored bill covers only 1 day of it.")).toBeVisible();
});

test("a fetch of the bill shows its progress, lets links work and can be cancelled", async ({ browser, box }) => {
  const anthropic = await box.mock((_, __, number) => number === 1 && { json: { data: [], has_more: false } });
  const server = await box.serve([], { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_ADMIN_KEY: "made-up" });
  const page = await browser.newPage({ baseURL: server.url });
  await open(page, "/statement");
  await submit(page, "Fetch", { "From (UTC)": "2026-08-01", "To (UTC)": "2026-10-20" });
  await expect(page.getByText("(2 of 3)")).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("heading", { name: "Price table" })).toBeVisible();
  await page.goBack();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText(/Stored the bill for Aug 1 – Aug 31, 2026.*Cancelled/)).toBeVisible();
  expect(anthropic.requests).toHaveLength(2);
  await page.close();
});
