import { expect } from "@playwright/test";
import { open, test } from "./fixtures";

test("Overview marks the sample's anomalies, and each leads to its evidence", async ({ page }) => {
  test.slow();
  await open(page, "/?data=sample&period=all");
  await expect(page.getByRole("figure").getByText("Runaway conversation")).toBeVisible();
  const card = page.locator("#anomalies");
  await expect(card.getByRole("link", { name: /Broken cache/ })).toHaveAttribute("href", /^\/cache\?data=sample&from=/);
  const runaway = card.getByRole("link", { name: /Runaway conversation/ });
  const [cost] = (await runaway.innerText()).match(/\$[\d,.]+\d/);
  await runaway.click();
  await expect(page).toHaveURL(/\/conversation\?/);
  await expect(page.getByRole("main")).toContainText(cost);
});
