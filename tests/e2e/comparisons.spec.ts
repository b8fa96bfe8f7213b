import { expect } from "@playwright/test";
import { counts, message, record } from "../support/logs";
import { open, test } from "./fixtures";

/** $2 on a day counted from Nov 2. */
const onDay = (day, id = day, more = {}) => record(message(id, counts(1_000_000), more), day * 1440);
const UNPRICED = { model: "claude-unheard-of" };
const limits = (page) => page.getByRole("list", { name: "Limits of these figures" });

test("a day that is all unpriced is compared with nothing, and nor is the day after", async ({ page, server }) => {
  await server.api("/imports", { body: [onDay(0), onDay(1, 1, UNPRICED), onDay(2), onDay(3), onDay(3, "more")] });
  for (const path of ["/", "/compare"]) {
    for (const day of ["2026-11-03", "2026-11-04"]) {
      await open(page, `${path}?tz=UTC&from=${day}&to=${day}`);
      await expect(page.getByText("Nothing in Nov 3, 2026 has a known cost, so there is no comparison")).toBeVisible();
      await expect(page.getByRole("main")).not.toContainText(/[↑↓]|Was \$|fell|rose/);
    }
  }
  await open(page, "/?tz=UTC&from=2026-11-05&to=2026-11-05");
  await expect(page.getByRole("link", { name: /Total spend/ })).toContainText("↑ 100% from $2.00");
  await expect(limits(page)).toHaveCount(0);
});

test("a baseline that the logs cover in part, and what either total lacks, stand beside the change", async ({
  page,
  server,
  box,
}) => {
  const log = [onDay(0), onDay(0, "x", UNPRICED), onDay(1), onDay(2), onDay(3), message("undated")];
  await server.api("/imports", { body: log });
  const said = [
    "The logs start on Nov 2, so they cover only 1 of the 3 days of Oct 31 – Nov 2, 2026.",
    "In Oct 31 – Nov 2, 2026, 1 unpriced response",
    "Neither side counts 1 undated response.",
  ];
  for (const path of ["/", "/compare"]) {
    await open(page, `${path}?tz=UTC&from=2026-11-03&to=2026-11-05`);
    await expect(limits(page).getByRole("listitem")).toContainText(said);
  }
  const { stdout } = await box.run(["compare", "--tz", "UTC", "--from", "2026-11-03", "--to", "2026-11-05"]);
  for (const line of said) expect(stdout).toContain(line);
});
