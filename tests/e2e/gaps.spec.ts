// What the pages say where a figure or a change is not what it seems.
import { expect } from "@playwright/test";
import { advised, counts, message, record } from "../support/logs";
import { open, test, threeCalls } from "./fixtures";

test("lost responses stand beside a total, and beside an empty period", async ({ page, server }) => {
  const loss = { advisor_ledger: 3, reader: 3, kind: "loss", id: "lost_1", time: Date.UTC(2026, 10, 9), lost: 7 };
  await server.api("/imports", { body: [...threeCalls(), loss] });
  for (const path of ["/", "/explore", "/conversations", "/?from=2026-11-09&to=2026-11-09"]) {
    await open(page, path);
    await expect(page.getByRole("list", { name: "Not in these figures" })).toContainText("7 lost responses");
  }
});

test("a bare usage with a corrected time is asked about, and moves", async ({ page, box, server }) => {
  await open(page, "/imports");
  await page.getByText("Fill in what the logs lack", { exact: true }).click();
  page.on("dialog", (dialog) => dialog.accept());
  for (const day of ["2026-11-02", "2026-11-03"]) {
    await expect(page.getByLabel("Time", { exact: true })).toHaveValue("");
    await page.getByLabel("Executor model").fill("claude-sonnet-5");
    await page.getByLabel("Time", { exact: true }).fill(`${day}T10:00:00Z`);
    await page.getByLabel("Choose files").setInputFiles(box.write("usage.json", [counts(1000, 100)]));
    await expect
      .poll(async () => (await server.api("/spend?by=day")).body.rows)
      .toMatchObject([{ day, cost_usd: "0.003" }]);
  }
});

test("two folders with as many files are two names", async ({ page, box, server }) => {
  await open(page, "/imports");
  for (const name of ["api", "worker"]) {
    for (const id of [1, 2]) box.write(`${name}/${id}.jsonl`, [message(name + id)]);
    await page.getByLabel("Choose a folder").setInputFiles(`${box.folder}/${name}`);
    await expect(page.getByRole("link", { name: /^A folder of 2 files/ })).toHaveCount(name === "api" ? 1 : 2);
  }
  expect(new Set((await server.api("/imports")).body.imports.map(({ name }) => name)).size).toBe(2);
});

test("a new budget takes no name in use, and Overview says when alerts have stopped", async ({ page, box, server }) => {
  await server.api("/imports", { body: [{ timestamp: "2027-01-01T09:00:00Z", response: advised(1) }] });
  await server.api("/budgets", { method: "PUT", json: { name: "all", monthly_usd: 0.01 } });
  await open(page, "/settings/budgets");
  await page.getByLabel("Name", { exact: true }).fill("all");
  await page.getByLabel("USD per month").fill("9");
  await page.getByRole("button", { name: "Save the budget" }).click();
  await expect(page.getByRole("alert").filter({ hasText: "already" })).toBeVisible();

  await server.api("/webhook", { method: "PUT", json: { url: (await box.mock(() => ({ status: 410 }))).url } });
  await box.run(["budget", "check"]);
  await open(page, "/");
  await expect(page.getByText("Alerts have stopped")).toBeVisible();
});

test("Connect names the SDK's least version, and the priced part of a response", async ({ page, server }) => {
  await open(page, "/connect");
  await expect(page.getByRole("status").filter({ hasText: "Waiting" })).toContainText("0.101");
  await server.api("/imports?sender=app", { body: [record(advised(1, { advisor: "house" }))] });
  await expect(page.getByText("Its priced part cost $0.0060")).toBeVisible();
});

test("old usage is shown before it is deleted, and pages then say from when it is kept", async ({ page, server }) => {
  await server.api("/imports", { body: [...threeCalls(), record(advised("later"), 5 * 1440)] });
  await open(page, "/imports");
  await page.getByLabel("First day to keep (UTC)").fill("2026-11-05");
  await page.getByRole("button", { name: "Show what would change" }).click();
  await expect(page.getByRole("list", { name: "What will change" })).toContainText("3 responses and $0.27");
  expect((await server.api("/spend")).body.total.responses).toBe(4);
  await page.getByRole("button", { name: "Delete them" }).click();
  await expect(page.getByText(/^Deleted 1 conversation/)).toBeVisible();
  await open(page, "/");
  await expect(page.getByText("Usage is kept from Nov 5, 2026")).toBeVisible();
});
