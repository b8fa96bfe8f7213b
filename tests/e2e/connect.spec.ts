import { expect } from "@playwright/test";
import { advised, transcriptLine } from "../support/logs";
import { logsExport, requestEvent } from "../support/telemetry";
import { open, test } from "./fixtures";

test("an open server's lines have its address and no token, and the first response turns into its cost", async ({
  page,
  server,
}) => {
  await open(page, "/");
  await page.getByRole("link", { name: "Connect your stack" }).click();
  await page.getByRole("link", { name: "LiteLLM" }).click();
  await expect(page.getByText(`advisor-ledger-proxy --server ${server.url} --sender my-service --tag`)).toBeVisible();
  await expect(page.getByRole("button", { name: "Create the token" })).toBeHidden();
  await expect(page.getByText("Waiting for the first response")).toBeVisible();

  await server.api("/imports?sender=search", { body: [advised("a")] });
  await expect(
    page.getByText("A response from “search” cost $0.0810, of which $0.0750 is the advisor's"),
  ).toBeVisible();
  await expect(page.getByRole("row", { name: /^search .* 1 0$/ })).toBeVisible();
  await page.getByRole("link", { name: "See the response" }).click();
  await expect(page).toHaveURL(/response\?id=msg_a/);
});

test("on a closed server the lines get a new token that works, and others' traffic is not taken for the first", async ({
  page,
  box,
  server,
}) => {
  const { token } = await box.json("token", "create", "lead", "--scope", "admin");
  const sendAsOld = (id) => server.api("/imports?sender=old", { token, body: [advised(id)] });
  await sendAsOld("a");
  await page.request.post("/api/v1/session", { data: { token } });
  await open(page, "/connect?stack=claude_code_fleet");
  await sendAsOld("b");
  await expect(page.getByRole("row", { name: /^old .* 2 0$/ })).toBeVisible();
  await page.getByLabel("Name a token for it").fill("laptops");
  await page.getByRole("button", { name: "Create the token" }).click();
  await expect(page.getByText("The token “laptops” is in the lines below")).toBeVisible();
  await expect(page.getByText("Waiting for the first response from “claude-code” or a new sender")).toBeVisible();

  const { env } = JSON.parse(await page.locator("pre").first().innerText());
  await fetch(env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, {
    method: "POST",
    headers: [env.OTEL_EXPORTER_OTLP_LOGS_HEADERS.split("="), ["content-type", "application/json"]],
    body: JSON.stringify(logsExport([requestEvent(advised("c"), 0.081)])),
  });
  await expect(page.getByText("A response from “claude-code” cost $0.0810.")).toBeVisible();
  await open(page, "/advice?filter=source%3Dclaude_code");
  await expect(page.getByText("These logs do not show the advisor's calls")).toBeVisible();
});

test("the first run imports this machine's history in one click, until the server has a token", async ({
  page,
  box,
  server,
}) => {
  const offer = page.getByRole("button", { name: "Import this machine's history" });
  await open(page, "/");
  await expect(offer).toBeHidden();
  box.write(".claude/projects/shop/s1.jsonl", [transcriptLine(advised("a"))]);
  await open(page, "/");
  await offer.click();
  await expect(page.getByText("$0.08").first()).toBeVisible();

  const { token } = await box.json("token", "create", "lead", "--scope", "admin");
  expect((await server.api("/claude-code-history", { method: "POST", token })).status).toBe(422);
});

test("a second service is waited for by its name, also after a reload, however many senders there are", async ({
  page,
  box,
  server,
}) => {
  const { token } = await box.json("token", "create", "lead", "--scope", "admin");
  const send = (sender, id) => server.api(`/imports?sender=${sender}`, { token, body: [advised(id)] });
  await send("second", "first");
  for (let other = 0; other < 30; other++) await send(`other-${other}`, other);
  await page.request.post("/api/v1/session", { data: { token } });
  await open(page, "/connect");
  await expect(page.getByText("The latest 25 of 31.")).toBeVisible();
  await expect(page.getByText("Waiting for the first response")).toBeVisible();
  await page.getByLabel("Name of the service").fill("second");
  await page.keyboard.press("Enter");
  await expect(page.getByText('sender: "second"')).toBeVisible();
  await page.reload();
  await expect(page.getByText("A response from “second” cost")).toBeVisible();

  await open(page, "/connect?data=sample");
  await expect(page.getByRole("button", { name: "Create the token" })).toBeHidden();
});

test.describe("on Windows", () => {
  test.use({ userAgent: "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" });
  test("the lines are PowerShell's, and Claude Code's say what a proxy turns off", async ({ page }) => {
    await open(page, "/connect?stack=claude_code");
    await expect(page.getByText("$env:ANTHROPIC_BASE_URL = ")).toBeVisible();
    await expect(page.getByText("turns off Remote Control")).toBeVisible();
  });
});
