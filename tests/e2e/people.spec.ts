import { expect } from "@playwright/test";
import { advised, record } from "../support/logs";
import { open, test } from "./fixtures";

test("a lead assigns people, moves one, reads the statement and forgets a leaver", async ({ page, server }) => {
  await server.api("/imports?user=u1", { body: [record(advised(1)), record(advised(2), 10 * 24 * 60)] });
  await server.api("/imports?user=<b>u2, jr=", { body: [record(advised(3))] });
  await open(page, "/settings/teams");
  await expect(page.getByText("$0.24 of $0.24 has no team")).toBeVisible();
  await page.getByLabel("Team for u1").fill("search");
  await page.keyboard.press("Enter");
  await expect(page.getByText("$0.08 of $0.24 has no team")).toBeVisible();

  await page.getByLabel("Name, as logged").fill("u1");
  await page.getByLabel("Team", { exact: true }).fill("platform");
  await page.getByLabel("First day").fill("2026-11-10");
  await page.getByRole("button", { name: "Save the rule" }).click();
  await expect(page.getByRole("list", { name: "Rules" })).toContainText("platform from Nov 10, 2026");

  await page.getByLabel("Name to forget").fill("u1");
  await page.getByRole("button", { name: "Show what would change" }).click();
  await expect(page.getByRole("list", { name: "What will change" })).toContainText("$0.16");
  await page.getByRole("button", { name: "Forget it" }).click();
  await expect(page.getByRole("list", { name: "Rules" })).not.toContainText("u1");

  await page.getByRole("link", { name: "See the statement" }).click();
  for (const name of [/^search \$0.08/, /^platform \$0.08/, /^Unassigned \$0.08/, /^Total \$0.24/])
    await expect(page.getByRole("row", { name })).toBeVisible();
  await page.emulateMedia({ media: "print" });
  await expect(page.getByRole("navigation")).toHaveCount(0);
  await page.emulateMedia({ media: "screen" });

  await page.getByRole("link", { name: "Assign it" }).click();
  await page.getByLabel("Team for <b>u2, jr=").fill("search");
  await page.keyboard.press("Enter");
  await expect(page.getByText("All spend has a team")).toBeVisible();
});
