import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { open, test } from "./fixtures";

const PAGES = readdirSync("app", { recursive: true })
  .filter((file) => file.endsWith("page.tsx"))
  .map((file) => join("/", dirname(file)));
const PHONE = { width: 375, height: 740 };

for (const [data, colorScheme, viewport] of [
  ["sample", "light"],
  ["sample", "dark", PHONE],
  ["ledger", "dark"],
  ["ledger", "light", PHONE],
]) {
  test(`every page with ${data === "sample" ? "the sample" : "no data"}, ${colorScheme}${viewport ? ", on a phone" : ""}`, async ({
    page,
    server,
  }) => {
    await page.emulateMedia({ colorScheme });
    if (viewport) await page.setViewportSize(viewport);
    const [call] = (await server.api(`/advice?data=${data}&outcome=truncated`)).body.calls;
    const ids = { "/response": call?.response_id, "/conversation": call?.conversation };
    for (const path of PAGES) {
      await open(page, `${path}?data=${data}&id=${ids[path] ?? 1}`);
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect({
        path,
        violations: violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        overflows: await page.evaluate(() => document.documentElement.scrollWidth > innerWidth),
        faults: (await page.locator("body").innerText()).match(/undefined|NaN|could not be shown/),
        isLabelled: await page.getByText("Synthetic sample data").isVisible(),
      }).toEqual({
        path,
        violations: [],
        overflows: false,
        faults: null,
        isLabelled: data === "sample" && path !== "/sign-in",
      });
    }
  });
}

test("the sample is one click away, and a lead's questions one more", async ({ page }) => {
  await open(page, "/");
  await page.getByRole("link", { name: "Explore sample data" }).click();
  await expect(page.getByRole("link", { name: /^1\. .*Saves/ })).toBeVisible();
  const answers = [
    ["What changed, and why", page.getByRole("row", { name: /^agent \+.*Fewer cache hits/ })],
    ["Explore", page.getByRole("region", { name: "Spend by team" })],
    [/^Advisor's share/, page.getByText(/had the most advice cut off/)],
  ];
  for (const [link, answer] of answers) {
    await open(page, "/?data=sample");
    await page.getByRole("link", { name: link, exact: true }).first().click();
    await expect(answer).toBeVisible();
  }
  await page.getByRole("link", { name: "Cheaper than the advisor alone?" }).click();
  await expect(page.getByRole("region", { name: "Pairs against the advisor alone" })).toBeVisible();
  await open(page, "/compare?data=sample");
  await expect(page.getByRole("row", { name: /Caching off → 5m.*predicted/ })).toBeVisible();
});
