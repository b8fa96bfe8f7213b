import { expect } from "@playwright/test";
import { arm, logsOf, outcomes, scoresOf } from "../support/scores";
import { open, test } from "./fixtures";

test("a lead uploads scores, reads the verdict, and takes the scores back", async ({ page, server, box }) => {
  const arms = [arm("alone", outcomes(50, 100)), arm("advised", outcomes(70, 100), { tool: {} })];
  await server.api("/imports", { body: logsOf(...arms) });
  await open(page, "/");
  await page.getByRole("link", { name: "Worth it" }).click();
  await expect(page.getByRole("heading", { name: "No scores yet" })).toBeVisible();

  const rows = scoresOf(...arms).map(({ conversation_id, score }) => `${conversation_id};${score ? "WAHR" : "FALSCH"}`);
  const csv = ["conversation_id;passed", ...rows, "elsewhere;WAHR", "alone-0;vielleicht"].join("\r\n");
  await page.getByLabel("Choose a file of scores").setInputFiles(box.write("scores.csv", csv));
  await expect(page.getByText("The advisor adds 20 points (6 to 33) for $0.08 a task: $0.39 for each")).toBeVisible();
  await expect(page.getByText("Stored 201 scores. Rejected 1 row. 1 score matches no conversation")).toBeVisible();
  await expect(page.getByRole("row", { name: /scores.csv 203 passed is neither/ })).toBeVisible();
  await expect(page.getByRole("figure", { name: "Success against cost" }).locator("circle")).toHaveCount(2);
  await expect(page.getByRole("heading", { name: "opus-5 (low) alone" })).toBeVisible();

  await page.getByRole("combobox", { name: "Arms" }).selectOption("tag:arm");
  await expect(page.getByText("“advised” adds 20 points (6 to 33) over “alone”")).toBeVisible();
  await expect(page).toHaveURL(/by=tag:arm/);

  await page.getByRole("link", { name: "See the import" }).click();
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove" }).click();
  await page.waitForURL("/imports");
  await open(page, "/success");
  await expect(page.getByRole("heading", { name: "No scores yet" })).toBeVisible();
});
