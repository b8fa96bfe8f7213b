import { expect } from "@playwright/test";
import { advised, jsonLines, record, times } from "../support/logs";
import { open, test, threeCalls } from "./fixtures";

const choose = (page, file) => page.getByLabel("Choose files").setInputFiles(file);
const statusOf = (page) => page.getByRole("region", { name: "Upload", exact: true });
const goTo = (page, name) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click();

async function drop(page, name, lines) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, jsonLines(lines)],
  );
  await page.getByRole("heading", { level: 1 }).dispatchEvent("drop", { dataTransfer });
}

/** Starts an upload on a line so slow that it cannot end during a test. */
async function startSlowUpload(page, box, server) {
  await server.api("/imports", { body: threeCalls() });
  await open(page, "/imports");
  const devTools = await page.context().newCDPSession(page);
  const limit = (uploadThroughput) =>
    devTools.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  await limit(20_000);
  const file = box.write(
    "long.jsonl",
    times(5000, (id) => record(advised(`long${id}`), id)),
  );
  await choose(page, file);
  await expect.poll(async () => (await server.api("/imports")).body.imports[0].status).toBe("running");
  return { file, speedUp: () => limit(-1) };
}

test("what is filled in stays in sight, and goes to one upload only", async ({ page, box, server }) => {
  await open(page, "/imports");
  const section = page.getByText("Fill in what the logs lack", { exact: true });
  await section.click();
  await page.getByLabel("Tags").fill("team=first");
  await page.getByLabel("Time").fill("2026-11-02T10:00:00Z");
  await section.click();
  await expect(page.getByText("The next upload gets team=first, 2026-11-02T10:00:00Z")).toBeVisible();
  for (const name of ["a", "b"]) {
    await choose(page, box.write(`${name}.json`, [advised(name)]));
    await expect(page.getByRole("link", { name: `${name}.json` })).toBeVisible();
    await expect(page.getByText("The next upload gets")).toHaveCount(0);
  }
  expect((await server.api("/imports")).body.imports.map(({ given }) => given?.tags)).toEqual([
    undefined,
    { team: "first" },
  ]);
});

test("a dropped file of scores is not read as a log", async ({ page, server }) => {
  await server.api("/imports", { body: threeCalls() });
  await open(page, "/");
  await drop(page, "results.jsonl", [{ conversation_id: "c1", passed: true }]);
  await expect(statusOf(page)).toContainText("Stored 1 score.");
  await drop(page, "log.jsonl", [record(advised("a"), 0, { conversation_id: "c2", tags: { score: "high" } })]);
  await expect(statusOf(page)).toContainText("1 new response");
});

test("pasted JSON stays until it has been taken", async ({ page }) => {
  await open(page, "/imports");
  await page.getByText("Paste JSON instead").click();
  const [text, json] = [page.getByLabel("JSON to import"), JSON.stringify(advised("a"))];
  await text.fill(json.replace(",", ",,"));
  await page.getByRole("button", { name: "Import this" }).click();
  await expect(statusOf(page)).toContainText("No response was found.");
  await expect(text).toHaveValue(json.replace(",", ",,"));
  await text.fill(json);
  await page.getByRole("button", { name: "Import this" }).click();
  await expect(statusOf(page)).toContainText("1 new response");
  await expect(text).toHaveValue("");
});

test("a picture is shown as failed", async ({ page }) => {
  await open(page, "/imports");
  await choose(page, "docs/overview.png");
  await expect(statusOf(page).getByRole("alert")).toContainText("No response was found.");
  await expect(page.getByRole("region", { name: "Imports" }).getByRole("row", { name: /overview\.png/ })).toContainText(
    "Failed",
  );
  await page.getByRole("link", { name: "overview.png" }).click();
  await expect(page.getByText("No response was found in it.")).toBeVisible();
});

test("a reload during an upload leaves a warning on Overview, until the file is imported whole", async ({
  page,
  box,
  server,
}) => {
  const { file, speedUp } = await startSlowUpload(page, box, server);
  await page.reload();
  await speedUp();
  await expect.poll(async () => (await server.api("/imports")).body.imports[0].status).toBe("interrupted");
  await open(page, "/");
  await expect(page.getByText(/may be too low: the import of “long.jsonl” stopped before its end/)).toBeVisible();
  await goTo(page, "Data");
  await choose(page, file);
  await statusOf(page).getByRole("link", { name: "Open Overview" }).click();
  await expect(page.getByRole("link", { name: /Total spend/ })).toBeVisible();
  await expect(page.getByText("may be too low")).toHaveCount(0);
});

test("links work during an upload, which goes on showing its progress and can be cancelled", async ({
  page,
  box,
  server,
}) => {
  await startSlowUpload(page, box, server);
  await goTo(page, "Overview");
  await expect(page.getByRole("link", { name: /Total spend/ })).toBeVisible();
  await expect(page.getByText(/“long.jsonl” is still running/)).toBeVisible();
  await expect(statusOf(page).getByRole("progressbar")).toBeVisible();
  await statusOf(page).getByRole("button", { name: "Cancel" }).click();
  await expect(statusOf(page)).toContainText("The upload was cancelled.");
  await expect.poll(async () => (await server.api("/imports")).body.imports[0].status).toBe("interrupted");
});

test("a file dropped anywhere on any page is imported, but not while the sample is shown", async ({ page, server }) => {
  await open(page, "/settings?data=sample");
  await drop(page, "refused.jsonl", [advised("refused")]);
  await expect(statusOf(page)).toContainText("Leave the sample");
  await open(page, "/settings");
  await drop(page, "dropped.jsonl", threeCalls());
  await expect(statusOf(page)).toContainText("3 new responses");
  expect((await server.api("/spend")).body.total.responses).toBe(3);
});

test("a first upload with rejections shows the figures, and leads to all the rejections", async ({ page, box }) => {
  await open(page, "/");
  await choose(page, box.write("log.jsonl", jsonLines(threeCalls()) + '{"usage": torn\n'.repeat(12)));
  await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("$0.27");
  await expect(statusOf(page)).toContainText("Rejected 12.");
  await page.getByRole("link", { name: "See all rejections" }).click();
  await expect(statusOf(page)).toHaveCount(0);
  await expect(page.getByRole("region", { name: "Rejected records" }).getByRole("row")).toHaveCount(13);
});

test("removing an import takes its summary away", async ({ page, box }) => {
  await open(page, "/imports");
  await choose(page, box.write("log.jsonl", threeCalls()));
  await expect(statusOf(page)).toContainText("3 new responses");
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove" }).click();
  await expect(statusOf(page)).toHaveCount(0);
});

test("a page about one thing leads to their list when the link names none", async ({ page }) => {
  for (const [path, list] of Object.entries({ response: "advice", conversation: "conversations", import: "imports" })) {
    await open(page, `/${path}`);
    await expect(page.getByText(`This link names no ${path}`)).toBeVisible();
    await page.getByRole("link", { name: /^See all/ }).click();
    await expect(page).toHaveURL(`/${list}`);
  }
});
