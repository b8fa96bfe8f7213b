import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import { counts, message, times } from "../support/logs";
import { open, test } from "./fixtures";

const DAY_MS = 86_400_000;

test("a runaway on Overview leads to a limit that stops the next one", async ({ page, server, box }) => {
  const now = Date.now() + box.clockShift;
  const conversation = (id, daysAgo, requests) =>
    times(requests, (index) => ({
      ...{ timestamp: now - daysAgo * DAY_MS + index * 1000, conversation_id: id, tags: { team: "search" } },
      response: message(`${id}_${index}`, counts(100_000)),
    }));
  const usual = times(14, (day) => times(5, (index) => conversation(`c${day}_${index}`, day + 1, 3))).flat(2);
  await server.api("/imports?name=log", { body: [...usual, ...conversation("loop", 2, 100)] });

  await open(page, "/");
  await page.getByRole("link", { name: "Stop the next one at $2.00" }).click();
  await page.getByRole("button", { name: "Show what it would have done" }).click();
  const preview = page.getByRole("region", { name: "What it would have done" });
  await expect(preview).toContainText("stopped 1 conversation, and saved $18.00");
  await expect(preview).toContainText("cannot be stopped");
  expect((await server.api("/budgets")).body.budgets).toEqual([]);
  await page.getByRole("button", { name: "Save the budget" }).click();
  await expect(page.getByRole("heading", { name: "Runaways in search" })).toBeVisible();

  const upstream = await box.mock((_, __, serial) => ({ json: message(`next${serial}`, counts(100_000)) }));
  const proxy = box.start([
    "proxy",
    "--port",
    "0",
    "--json",
    "--enforce",
    "--upstream",
    upstream.url,
    "--server",
    server.url,
    "--tag",
    "team=search",
  ]);
  const { url } = JSON.parse((await once(createInterface(proxy.child.stdout), "line"))[0]);
  const send = (id) =>
    fetch(`${url}/v1/messages`, { method: "POST", body: "{}", headers: { "x-advisor-ledger-conversation": id } });
  await expect.poll(async () => (await send("next")).status, { intervals: [100], timeout: 30_000 }).toBe(402);
  expect([upstream.requests.length >= 10, (await send("another")).status]).toEqual([true, 200]);

  proxy.child.kill("SIGTERM");
  await proxy.ended;
  await page.reload();
  await page.getByText("Stopped: 1 request", { exact: true }).click();
  await expect(page.getByRole("link", { name: "next", exact: true })).toBeVisible();
});
