// Pages must agree with each other: a figure that leads somewhere is found again there.

import { expect } from "@playwright/test";
import { dollars } from "@/lib/format";
import { weeks } from "../support/daily-traffic";
import { advised, counts, jsonLines, message, record, times, transcriptLine } from "../support/logs";
import { open, test, threeCalls } from "./fixtures";

const PAGES = [
  "/",
  "/?period=all",
  "/explore",
  "/explore?by=week",
  "/explore?by=day,team",
  "/explore?by=hour",
  "/explore?by=conversation&from=LAST&to=LAST",
  "/context",
  "/conversations",
  "/compare",
  "/statement",
  "/advice",
  "/plans",
  "/cache",
  "/settings/teams",
];
const LINKS_PER_CARD = 2;

/** Sessions of Claude Code that run past midnight, with a cache that now and then expires. */
const SESSIONS = times(20, (day) =>
  times(12, (turn) => {
    const cached = { [turn % 5 ? "cache_read_input_tokens" : "cache_creation_input_tokens"]: 60_000 + 9000 * turn };
    const more = { sessionId: `s${day}`, uuid: `u${day}-${turn}`, cwd: `/home/someone/${day % 2 ? "shop" : "docs"}` };
    return transcriptLine(
      message(`s${day}_${turn}`, counts(10, 900 + day, cached)),
      (day - 14) * 1440 + 12 * 60 + turn * 25,
      more,
    );
  }),
).flat();

/** Each link with the figure that it stands on: its own, or else the bold one of the row that it names. A link to a step leads to a place. */
const linkedFigures = (most) =>
  [...document.querySelectorAll("main .card")].flatMap((card) =>
    [...card.querySelectorAll("a[href^='/']:not([download])")]
      .flatMap((link) => {
        const isName = link.closest("td, th")?.cellIndex === 0;
        const text = link.textContent.includes("$")
          ? // biome-ignore lint/performance/useDomNodeTextContent: only rendered text parts a figure from the line under it.
            link.innerText
          : isName && link.closest("tr").querySelector("b")?.textContent;
        const [figure] = /\$[\d,]+\.\d\d(?!\d)/.exec(text) ?? [];
        return figure && !link.closest("#anomalies") && !link.hash.startsWith("#step")
          ? { href: link.getAttribute("href"), figure }
          : [];
      })
      .slice(0, most),
  );

const tablesWithCsv = () =>
  [...document.querySelectorAll("main .card")].flatMap((card) => {
    const [csv, bold] = [
      card.querySelector("a[href*='format=csv']"),
      card.querySelector("table")?.querySelector("td b")?.textContent,
    ];
    return csv && /^[+−]?\$[\d,]+\.\d\d$/.test(bold)
      ? { href: csv.getAttribute("href"), amount: Number(bold.replace(/[^\d.]/g, "")) }
      : [];
  });

for (const [data, timezoneId] of [
  ["sample", "Pacific/Auckland"],
  ["sample", "America/Los_Angeles"],
  ["ledger", "Pacific/Auckland"],
  ["ledger", "UTC"],
])
  test.describe(`${data} in ${timezoneId}`, () => {
    test.use({ timezoneId });
    test("each linked figure and each CSV is the same at the other end, for a reader in another zone", async ({
      page,
      server,
    }) => {
      test.slow();
      if (data === "ledger")
        await server.api("/imports", { body: [...weeks(35, (day) => ({ isCached: day < 31 })), ...SESSIONS] });
      const { dated } = (await server.api(`/contents?data=${data}&tz=${timezoneId}`)).body;
      await page.context().addCookies([{ name: "advisor_ledger_zone", value: timezoneId, url: server.url }]);
      const [missing, seen] = [[], new Set()];
      for (const path of PAGES) {
        await page.goto(`${path.replaceAll("LAST", dated.to)}${path.includes("?") ? "&" : "?"}data=${data}`);
        await expect(page.locator("div[hidden][id^='S:']")).toHaveCount(0);
        for (const { href, figure } of await page.evaluate(linkedFigures, LINKS_PER_CARD)) {
          if (seen.has(href + figure) || !seen.add(href + figure)) continue;
          const html = await (
            await fetch(server.url + href, { headers: { cookie: "advisor_ledger_zone=Asia/Kolkata" } })
          ).text();
          // A statement's lines can be rounded either way, so that they add up.
          const cents = path === "/statement" ? [-0.01, 0, 0.01] : [0];
          if (!cents.some((more) => html.includes(dollars((Number(figure.replace(/[$,]/g, "")) + more).toFixed(2)))))
            missing.push([path, href, figure]);
        }
        for (const { href, amount } of await page.evaluate(tablesWithCsv)) {
          const cells = (await (await fetch(server.url + href)).text()).split(/[,\n]/);
          if (!cells.some((cell) => Math.abs(Math.abs(cell) - amount) <= 0.00501)) missing.push([path, href, amount]);
        }
      }
      expect(missing).toEqual([]);
      expect(seen.size).toBeGreaterThan(25);
    });
  });

const spent = (id, dollars, minutes, more = {}) =>
  record(message(id, counts(Math.round(dollars * 500_000))), minutes, more);
const DAILY = times(20, (day) =>
  spent(day, day + 1, day * 1440, { conversation_id: "long", tags: { team: day % 2 ? "search" : "ads" } }),
);

test("Overview opens on the days of Plans, shows no other period, and remembers none", async ({ page, server }) => {
  await server.api("/imports", { body: DAILY });
  await open(page, "/");
  await expect(page.getByText("$119.00 in Nov 15 – Nov 21, 2026")).toBeVisible();
  expect((await server.api("/recommendations")).body.window).toMatchObject({ from: "2026-11-15", to: "2026-11-21" });
  await expect(page.getByRole("main")).not.toContainText(/\$210|forecast|December|January/);
  await page.getByRole("button", { name: /^Period/ }).click();
  await page.getByLabel("From").fill("0026-11-02");
  await page.getByRole("button", { name: "Apply" }).click();
  await page.getByRole("button", { name: "All data" }).click();
  await expect(page.getByText("$210.00 in all")).toBeVisible();
  await page.goBack();
  await expect(page.getByText("$119.00 in")).toBeVisible();
  await open(page, "/");
  await expect(page).toHaveURL(`${server.url}/`);
});

test("a week's row opens as its bar does, and a conversation says which part its row was", async ({ page, server }) => {
  await server.api("/imports", { body: DAILY });
  await open(page, "/explore?by=week");
  await page.getByRole("link", { name: "Nov 9, 2026" }).click();
  await expect(page.getByText("$77.00 in Nov 9 – Nov 15, 2026, up 175%")).toBeVisible();
  await open(page, "/explore?by=conversation&from=2026-11-05&to=2026-11-05");
  await page.getByRole("link", { name: "long" }).click();
  await expect(page.getByText("$4.00 of it in Nov 5, 2026")).toBeVisible();
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 390, height: 800 } });
  const bars = (page) => page.locator(".recharts-bar-rectangle path");

  test("a second tap opens its own bar, an hour's bar that hour, and a searched table's bar keeps the search", async ({
    page,
    server,
  }) => {
    await server.api("/imports", { body: [...DAILY, spent("late", 0.5, 19 * 1440 + 240)] });
    await open(page, "/");
    await bars(page).first().hover({ force: true });
    await bars(page).last().tap({ force: true });
    await expect(page).toHaveURL(/from=2026-11-21&to=2026-11-21/);
    await expect(bars(page)).toHaveCount(2);
    await bars(page).last().tap({ force: true });
    await expect(page.getByText("$0.50 in 1 response")).toBeVisible();
    await open(page, "/explore?by=team&search=sea");
    await bars(page).last().tap({ force: true });
    await expect(page).toHaveURL(/from=2026-11-21.*search=sea/);
  });
});

test("a long table's CSV keeps its search, order and columns", async ({ page, server }) => {
  await server.api("/imports", {
    body: times(10_060, (id) => spent(id, (id + 1) / 100, 0, { user_id: id < 50 ? `other${id}` : `u${id}` })),
  });
  await open(page, "/explore?by=user&search=u&order=asc");
  const lines = (
    await (await page.request.get(await page.getByRole("link", { name: /CSV/ }).getAttribute("href"))).text()
  )
    .trim()
    .split("\n");
  expect([lines.length, lines[0], lines[1]]).toEqual([
    10_011,
    expect.stringContaining("hit_rate"),
    expect.stringMatching(/^u50,/),
  ]);
});

test("Advice gives what the cut-off calls cost, and each call's team", async ({ page, server }) => {
  await server.api("/imports", { body: threeCalls() });
  await open(page, "/advice");
  await expect(page.getByRole("region", { name: "Rates by team or project" })).toContainText("$0.10");
  await expect(page.locator("#calls").getByRole("row", { name: /search/ })).toHaveCount(3);
});

test("Enter takes the value as typed, a search finds names as shown, and a wrong option keeps the pickers", async ({
  page,
  server,
}) => {
  await server.api("/imports", {
    body: [
      spent(1, 1, 0, { user_id: "cus_7" }),
      spent(2, 9, 1440, { user_id: "cus_77" }),
      transcriptLine(advised("a")),
    ],
  });
  await open(page, "/explore");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByRole("combobox", { name: "By", exact: true }).selectOption("user");
  await page.getByLabel("Search", { exact: true }).pressSequentially("cus_7\n");
  await expect(page).toHaveURL(/cus_7$/);
  for (const [by, search, found] of [
    ["source", "Claude Code", "claude_code"],
    ["day", "Nov 3", "2026-11-03"],
  ])
    expect((await server.api(`/explore?by=${by}&search=${search}`)).body.rows).toMatchObject([{ [by]: found }]);
  expect((await open(page, "/explore?by=bogus")).status()).toBe(400);
  await expect(page.getByRole("button", { name: /^Period/ })).toBeVisible();
});

test("with no advisor in the data, no figure is about one", async ({ page, server }) => {
  await server.api("/imports", { body: DAILY });
  for (const path of [
    "/",
    "/explore",
    "/compare",
    "/statement",
    "/conversations",
    "/conversation?id=long",
    "/context",
    "/plans",
    "/cache",
    "/response?id=msg_0",
  ]) {
    await open(page, path);
    expect([path, /.{0,40}(advisor|executor).{0,40}/i.exec(await page.getByRole("main").innerText())?.[0]]).toEqual([
      path,
      undefined,
    ]);
  }
});

test.describe("an upload", () => {
  const choose = (page, ...files) =>
    page
      .getByLabel("Choose files")
      .setInputFiles(files.map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) })));

  test("says so itself when the network drops or the session has ended", async ({ browser, box, server }) => {
    const page = await browser.newPage({ baseURL: server.url });
    await open(page, "/imports");
    await page.context().setOffline(true);
    await choose(page, ["a.jsonl", jsonLines(DAILY)]);
    await expect(page.getByText("The upload broke off")).toBeVisible();
    await page.context().setOffline(false);
    await box.run(["token", "create", "lead", "--scope", "admin"]);
    await choose(page, ["a.jsonl", jsonLines(DAILY)]);
    await expect(page.getByText("You are no longer signed in")).toBeVisible();
    await expect(page).toHaveURL(({ pathname }) => pathname === "/imports");
    await page.close();
  });

  test("takes a cost report for the bill, and tags with spaces between them for two", async ({ page, server }) => {
    await open(page, "/imports");
    await page.getByText("Fill in what the logs lack", { exact: true }).click();
    await page.getByLabel("Tags").fill("a=1 b=2 3");
    await choose(
      page,
      ["cost.csv", "usage_date_utc,model,cost_usd\n2026-11-02,Claude Opus 5,0.50\n"],
      ["a.json", JSON.stringify(advised("a"))],
    );
    await expect(page.getByText("Stored $0.50 billed")).toBeVisible();
    expect((await server.api("/responses/msg_a")).body.tags).toEqual({ a: "1", b: "2 3" });
  });

  test("names the folder of a bad line and the number of a torn one, and stores no folder's name", async ({
    page,
    box,
    server,
  }) => {
    box.write("logs/api/a.jsonl", `${jsonLines([advised("a")])}{"usage": torn}\n${jsonLines([advised("b")])}`);
    box.write("logs/worker/a.jsonl", `${jsonLines([advised("c")])}{"id": "msg_d", "usage": {"inp`);
    await open(page, "/imports");
    await page.getByLabel("Choose a folder").setInputFiles(`${box.folder}/logs`);
    await expect(page.getByRole("row", { name: /api\/a.jsonl 2/ })).toBeVisible();
    await expect(page.getByText("worker/a.jsonl, line 2")).toBeVisible();
    expect(JSON.stringify((await server.api("/imports/1")).body)).not.toMatch(/api\/|worker/);
  });
});
