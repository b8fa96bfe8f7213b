import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { violationsOn } from "./accessibility";
import { open, test } from "./fixtures";

const PAGES = readdirSync("app", { recursive: true })
  .filter((file) => file.endsWith("page.tsx"))
  .map((file) => join("/", dirname(file)));
const PHONE = { width: 375, height: 740 };
const DESKTOP = { width: 1280, height: 720 };
/** Each page is loaded once and seen in two ways. The phone comes first, since a chart takes a moment to shrink. */
const VIEWS = {
  sample: { dark: PHONE, light: DESKTOP },
  ledger: { light: PHONE, dark: DESKTOP },
};

const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));

for (const [data, views] of Object.entries(VIEWS)) {
  test(`every page with ${data === "sample" ? "the sample" : "no data"}, light and dark, on a phone and a desktop`, async ({
    page,
    server,
  }) => {
    const [call] = (await server.api(`/advice?data=${data}&outcome=truncated`)).body.calls;
    const ids = { "/response": call?.response_id, "/conversation": call?.conversation };
    for (const path of PAGES) {
      for (const [colorScheme, viewport] of Object.entries(views)) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize(viewport);
        await (viewport === PHONE ? open(page, `${path}?data=${data}&id=${ids[path] ?? 1}`) : nextFrame(page));
        expect({
          path,
          colorScheme,
          violations: await violationsOn(page),
          overflows: await page.evaluate(() => document.documentElement.scrollWidth > innerWidth),
          faults: (await page.locator("body").innerText()).match(/undefined|NaN|could not be shown/),
          isLabelled: await page.getByText("Synthetic sample data").isVisible(),
        }).toEqual({
          path,
          colorScheme,
          violations: [],
          overflows: false,
          faults: null,
          isLabelled: data === "sample" && path !== "/sign-in",
        });
      }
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
    [/^Advisor's share/, page.getByText(/Advice was cut off most in/)],
  ];
  for (const [link, answer] of answers) {
    await open(page, "/?data=sample");
    await page.getByRole("link", { name: link, exact: true }).first().click();
    await expect(answer).toBeVisible();
  }
  await page.getByRole("link", { name: "Cheaper than the advisor alone?" }).click();
  await expect(page.getByRole("status").first()).toContainText(/This would have (saved|cost) \$/);
  await open(page, "/compare?data=sample");
  await expect(page.getByRole("row", { name: /Caching off → 5m.*predicted/ })).toBeVisible();
});
