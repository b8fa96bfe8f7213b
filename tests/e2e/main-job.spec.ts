import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { advised, counts, jsonLines, message, record, transcriptLine } from "../support/logs";
import { open, test, threeCalls } from "./fixtures";

test("a lead uploads a log, reads its cost, finds the truncated call and moves both simulators", async ({
  page,
  box,
}) => {
  await open(page, "/");
  await page.getByLabel("Choose files").setInputFiles(box.write("log.jsonl", threeCalls()));
  await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("$0.27");
  await expect(page.getByRole("link", { name: /Advisor's share/ })).toContainText("93%$0.25 on advice");
  await page.getByText("How this is worked out").click();
  await expect(page.getByText(/would have missed \$0\.25/)).toBeVisible();

  await page.getByRole("link", { name: /Truncation rate 33%/ }).click();
  const calls = page.getByRole("region", { name: "Advisor calls" });
  await expect(calls.getByRole("row")).toHaveText([/Outcome/, /Truncated stop_reason is max_tokens/]);
  await calls.getByRole("link", { name: "$0.1012" }).click();
  await expect(page.getByText("2,048 × $25.00")).toBeVisible();
  await expect(page.getByRole("cell", { name: "log.jsonl" })).toBeVisible();

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Simulator" }).click();
  const [verdict, control] = [page.getByRole("status").first(), (name) => page.getByRole("combobox", { name }).first()];
  await expect(page.getByText(/with the 5m TTL: it would have saved \$0\.08.* on only 3 calls/)).toBeVisible();
  await control("Advisor caching").selectOption("1h");
  await expect(page.locator("pre")).toContainText('"ttl": "1h"');
  await page.getByRole("slider", { name: "Gap between calls" }).fill("600");
  await expect(page.getByText("Caching at 5m does not pay")).toBeVisible();

  await page.getByRole("slider", { name: "max_tokens" }).press("Home");
  await expect(page.getByText("A cap of 1,024 would have saved $0.03 to $0.07")).toBeVisible();
  await expect(page).toHaveURL(/max_tokens=1024/);
  await page.reload();
  await expect(page.locator("pre")).toContainText(/"ttl": "1h".*"max_tokens": 1024/s);
  await expect(verdict).toContainText("Together these would have saved");

  await open(page, "/simulate");
  await control("Calls a conversation").selectOption("1");
  await expect(verdict).toContainText("would have saved $0.18");
  await page.locator("select:has(option:text-is('As logged (opus-5)'))").selectOption("claude-haiku-4-5");
  await expect(verdict).toContainText("The API refuses");

  await open(page, "/success");
  await expect(page.getByText(/Run the same \d+ tasks/)).toBeVisible();
  await expect(page.getByRole("heading", { name: /alone/ })).toHaveCount(2);
});

test("a folder, a drop and pasted JSON are imported, rejections are shown, and an import can be removed", async ({
  page,
  box,
  server,
}) => {
  box.write("projects/p/s1.jsonl", `${jsonLines([transcriptLine(advised("a"))])}{"usage": torn\n`);
  box.write("projects/p/notes.md", "Notes");
  await open(page, "/imports");
  await page.getByLabel("Choose a folder").setInputFiles(join(box.folder, "projects"));
  await expect(page.getByRole("row", { name: /s1\.jsonl 2 It starts as JSON/ })).toBeVisible();

  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.json"));
      return transfer;
    },
    JSON.stringify(advised("dropped")),
  );
  await page.getByText("Drop log files").dispatchEvent("drop", { dataTransfer });
  await expect(page.getByRole("link", { name: "dropped.json" })).toBeVisible();

  await page.getByText("Fill in what the logs lack", { exact: true }).click();
  await page.getByLabel("Tags").fill("team=pasted, env=prod");
  await page.getByText("Paste JSON instead").click();
  await page.getByLabel("JSON to import").fill(JSON.stringify(advised("b"), null, 2));
  await page.getByRole("button", { name: "Import this" }).click();
  const pasted = page.getByRole("row", { name: /pasted JSON/ });
  await expect(pasted).toContainText("Done");
  expect((await server.api("/spend?filter=tag:env=prod")).body.total.responses).toBe(1);

  page.once("dialog", (dialog) => dialog.dismiss());
  await pasted.getByRole("button", { name: "Remove" }).click();
  expect((await server.api("/spend")).body.total.responses).toBe(3);
  page.once("dialog", (dialog) => dialog.accept());
  await pasted.getByRole("button", { name: "Remove" }).click();
  await expect(pasted).toHaveCount(0);
  expect((await server.api("/spend")).body.total.responses).toBe(2);
});

test.describe("in another time zone", () => {
  test.use({ timezoneId: "Pacific/Kiritimati" });

  test("period and filters work by keyboard, live in the URL and export, and tags stay text", async ({
    page,
    server,
  }) => {
    await server.api("/imports", {
      body: [
        ...threeCalls({ team: "<script>alert(1)</script>" }),
        // Teams are ranked only where there are two.
        record(message("y", counts(1)), 0, { tags: { team: "docs" } }),
        record(advised("x"), -1440, { tags: { team: "=1+1" } }),
      ],
    });
    await open(page, "/");
    await expect(page.getByText("Days are in Pacific/Kiritimati")).toBeVisible();
    await page.getByRole("button", { name: /Period/ }).press("Enter");
    await page.getByLabel("From").fill("2026-11-03");
    await page.getByLabel("From").press("Enter");
    await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("↑ 232% from $0.08");
    await page.getByRole("link", { name: "<script>alert(1)</script>" }).press("Enter");
    await expect(page).toHaveURL(/from=2026-11-03.*filter=team/);
    await page.getByRole("button", { name: /Remove the filter/ }).press("Enter");
    await page.getByRole("button", { name: "Filter", exact: true }).press("Enter");
    await page.getByRole("button", { name: "No team" }).press("Enter");
    await expect(page.getByText("Nothing in this period and filter")).toBeVisible();
    await page.getByRole("link", { name: "Show all data" }).press("Enter");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "CSV of By team" }).press("Enter"),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toContain("'=1+1,0.081");

    await open(page, "/?from=yesterday");
    await expect(page.getByText('"yesterday" is not a day')).toBeVisible();
  });
});
