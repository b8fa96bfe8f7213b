import { expect } from "@playwright/test";
import { counts, message } from "../support/logs";
import { open, test, threeCalls } from "./fixtures";

async function submit(page, button, fields) {
  const form = page.locator("form", { has: page.getByRole("button", { name: button }) });
  for (const [label, value] of Object.entries(fields)) await form.getByLabel(label, { exact: true }).fill(value);
  await form.getByRole("button", { name: button }).click();
}

test("an admin prices an unknown model, sets a discount and passes a budget", async ({ page, server, box }) => {
  await server.api(`/imports?at=${Date.now()}`, { body: [message("a", counts(1_000_000), { model: "<b>house</b>" })] });
  await open(page, "/");
  await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("—");
  await expect(page.getByText("These logs have no advisor calls")).toBeVisible();
  await page.getByRole("link", { name: "Price <b>house</b>" }).click();
  await submit(page, "Save the price", { Input: "10", "Cache read": "1", Output: "fifty" });
  await expect(page.getByText("output: It must be a number")).toBeVisible();
  await submit(page, "Save the price", { Output: "50" });
  await expect(page.getByRole("row", { name: /<b>house<\/b>.*\$10\.00/ })).toBeVisible();
  await submit(page, "Save the discount", { Percent: "20" });
  await expect(page.getByText("20% from the start")).toBeVisible();

  const hook = await box.mock(() => ({}));
  await open(page, "/settings/budgets");
  await submit(page, "Save the budget", { Name: "Everything", "USD per month": "5" });
  await submit(page, "Save the webhook", { URL: hook.url });
  await expect.poll(() => hook.requests[0]?.body).toContain("$8.00 of $5.00");
  await open(page, "/");
  await expect(page.getByRole("listitem").filter({ hasText: "Everything" })).toContainText("Over budget$8.00 of $5.00");
});

test("the Console's CSV is set against the logs", async ({ page, server, box }) => {
  await server.api("/imports", { body: threeCalls() });
  await open(page, "/imports/bill");
  await page
    .getByLabel("CSV file")
    .setInputFiles(box.write("bill.csv", "usage_date_utc,model,cost_usd\n2026-11-02,Claude Opus 5,0.50\n"));
  await page.getByRole("button", { name: "Add the report" }).click();
  await expect(
    page.getByRole("region", { name: "The bill by model" }).getByRole("row", { name: /opus-5/ }),
  ).toContainText("$0.50$0.25$0.2550%Traffic that was not logged");
});

test("the first token closes the server, and a reader's session ends when theirs is revoked", async ({
  page,
  browser,
  server,
}) => {
  await open(page, "/settings/access");
  await submit(page, "Create the token", { Name: "lead" });
  await expect(page.getByRole("row", { name: /lead admin/ })).toBeVisible();
  await page.getByLabel("Scope").selectOption("read");
  await submit(page, "Create the token", { Name: "reader" });
  await expect(page.getByText("Copy the token “reader”")).toBeVisible();

  const reader = await browser.newPage({ baseURL: server.url });
  await open(reader, "/settings");
  await submit(reader, "Sign in", { Token: "wrong" });
  await expect(reader.getByText("This token is wrong")).toBeVisible();
  await submit(reader, "Sign in", { Token: await page.locator("pre").innerText() });
  await expect(reader.getByText("Changing anything here needs an admin token")).toBeVisible();

  page.once("dialog", (dialog) => dialog.accept());
  await page
    .getByRole("row", { name: /reader/ })
    .getByRole("button", { name: "Revoke" })
    .click();
  await expect(page.getByRole("row", { name: /reader/ })).toHaveCount(0);
  await reader.getByRole("link", { name: "Imports" }).click();
  await expect(reader.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});
