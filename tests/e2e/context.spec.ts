import { expect } from "@playwright/test";
import { jsonLines } from "../support/logs";
import { asSession, thread } from "../support/threads";
import { open, test } from "./fixtures";

test("an addition leads to its step, and an admin says which tools write", async ({ page, server }) => {
  const log = thread("c", [[10_000, ["fetch"]], [40_000, ["save"]], [41_000, [], { consults: true }], [42_000]]);
  await fetch(`${server.url}/api/v1/imports?name=log`, { method: "POST", body: jsonLines(log) });
  await open(page, "/context");
  await expect(page.getByRole("status").first()).toContainText("Results of fetch were");
  await page.getByRole("link", { name: "Results of fetch" }).click();
  await expect(page.locator("#step-2")).toContainText("+30,000 from fetch");

  await open(page, "/advice/patterns");
  await expect(page.getByText("No conversation called a tool that counts as a write.")).toBeVisible();
  await page.getByText("Change which tools write").click();
  await page.getByLabel("Their names").fill("save");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: /No advice before its first write/ })).toBeVisible();
});

test("a session's page names its missing subagents, and a remedy that Claude Code has", async ({ page, server }) => {
  const steps = [
    [50_000, ["Agent"]],
    [60_000, ["Read"], { pause: 90 }],
  ];
  await server.api("/imports", { body: asSession(thread("s", steps, { ttl: "5m" })) });
  for (const path of ["/context", "/conversation?id=s"]) {
    await open(page, path);
    await expect(page.getByText("1 missing subagent")).toBeVisible();
  }
  await expect(page.getByText("/clear or /compact")).toBeVisible();
});
