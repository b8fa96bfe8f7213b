import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { billedModelId } from "@/lib/admin/bill/charges";
import { importConsoleCsv, readConsoleCsv } from "@/lib/admin/bill/console-csv";
import { usd } from "@/lib/usage/pricing/money";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, times } from "./support/logs";
import { sandbox } from "./support/sandbox";

const HEADER = "usage_date_utc,model,cost_usd,list_price_usd";
const CLEAN = `${HEADER}\n2026-11-02,Claude Opus 5,1200.50,1234.56\n2026-11-14,--,0.30,0.30\n`;
const read = (text, order = undefined) =>
  readConsoleCsv(Buffer.from(text), order).map(({ day, model, list }) => [day, model, usd(list)]);

test.each(
  Object.entries({
    "as exported": CLEAN,
    "with a mark and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
    "as UTF-16 with tabs": Buffer.from(`\uFEFF${CLEAN.replaceAll(",", "\t")}`, "utf16le"),
    "from a German spreadsheet": `${HEADER.replaceAll(",", ";")}\n02.11.2026;Claude Opus 5;1.200,50;1.234,56\n14.11.2026;--;0,3;0,3\n`,
    "from an American one, with a title and a total": `Costs,,,\n\n${HEADER}\n11/2/26,Claude Opus 5,"$1,200.50","$1,234.56"\n11/14/26,,$0.30,$0.30\n,,,\nTotal,,"$1,200.80","$1,234.86"\n`,
  }),
)("reads the Console's CSV %s", (_, text) =>
  expect(read(text)).toEqual([
    ["2026-11-02", "Claude Opus 5", "1234.56"],
    ["2026-11-14", null, "0.3"],
  ]),
);

test("what reads two ways is refused with its cause", () => {
  const unclear = `${HEADER}\n03/04/2026,m,1,1\n`;
  expect(() => read(unclear)).toThrow(/Line 2: .*day first or month first/);
  expect(read(unclear, "dmy")[0][0]).toBe("2026-04-03");
  expect(() => read(`${HEADER}\n2026-11-02,m,"1,234","1,234"\n`)).toThrow("thousands separator");
  expect(() => read("a,b\n1,2\n")).toThrow("usage_date_utc");
});

test("display names become ids", () => {
  expect(
    ["Claude Haiku 4.5", "Claude Haiku 3.5", "Claude 3.5 Haiku", "Claude Opus 5", "claude-opus-4-1-20250805"].map(
      billedModelId,
    ),
  ).toEqual(["claude-haiku-4-5", "claude-3-5-haiku", "claude-3-5-haiku", "claude-opus-5", "claude-opus-4-1"]);
});

test("billed stands against logged at list price, with reasons, and never adds into it", async () => {
  const unmetered = advised("unmetered", { usage: counts(0) });
  const ledger = await ledgerWith([
    ...times(10, (id) => record(advised(id))),
    record(unmetered),
    record(message("new", counts(9), { model: "claude-opus-9" })),
    record(advised("unbilled day"), 1440),
  ]);
  await ledger.act("setDiscount", { percent: 50 });
  const csv = Buffer.from(
    `${HEADER}\n${"2026-11-02,Claude Opus 5,0.25,0.50\n".repeat(2)}2026-11-02,Claude Sonnet 5,0.03,0.06\n2026-11-02,Claude Opus 9,1,2\n`,
  );
  for (let round = 0; round < 2; round++) await importConsoleCsv(ledger, [csv], {});
  const { rows, total } = await ledger.ask("bill");
  expect(rows).toMatchObject([
    {
      model: "claude-opus-5",
      billed_usd: "1",
      logged_usd: "0.75",
      coverage: 0.75,
      reasons: ["Traffic that was not logged"],
    },
    { model: "claude-opus-9", logged_usd: null, reasons: ["9 tokens unpriced"] },
    { model: "claude-sonnet-5", difference_usd: "0", reasons: [] },
    { model: "unknown" },
  ]);
  expect(total).toMatchObject({ billed_usd: "3.06", logged_usd: "0.81", charged_usd: "1.53" });
  expect((await ledger.total()).cost_usd).toBe("0.4455");
});

test("fetches in cents, 31 days at a time, through 429s and empty pages, and keeps no key", async () => {
  const box = sandbox();
  const item = (starting_at, list_amount) => ({
    starting_at,
    group: { model: "claude-opus-5" },
    cost: { amount: "1", list_amount },
  });
  const anthropic = await box.mock(({ url }, _, number) => {
    if (number === 1) return { status: 429, headers: { "retry-after-ms": "1" } };
    if (!url.searchParams.has("page")) return { json: { data: [], has_more: true, next_page: "2" } };
    return {
      json: { data: [item(url.searchParams.get("starting_at"), "12345.678")], has_more: false, next_page: null },
    };
  });
  const args = ["bill", "fetch", "--from", "2026-10-01", "--to", "2026-11-05"];
  expect(await box.run(args, { ANTHROPIC_BASE_URL: anthropic.url })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("ANTHROPIC_ADMIN_KEY"),
  });
  expect((await box.run(args, { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_ADMIN_KEY: "admin-key" })).status).toBe(0);
  const windows = new Set(
    anthropic.requests.map(({ url }) =>
      ["starting_at", "ending_at"].map((edge) => url.searchParams.get(edge).slice(0, 10)).join(" "),
    ),
  );
  expect([...windows]).toEqual(["2026-10-01 2026-11-01", "2026-11-01 2026-11-06"]);
  expect(anthropic.requests[0].headers.authorization).toBe("Bearer admin-key");
  expect(readFileSync(join(box.data, "ledger.db")).includes("admin-key")).toBe(false);

  const refusing = await box.mock(() => ({ status: 403 }));
  expect(await box.run(args, { ANTHROPIC_BASE_URL: refusing.url, ANTHROPIC_ADMIN_KEY: "k" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Admin key"),
  });
  expect((await box.json("bill", "show")).total.billed_usd).toBe("246.91356");
});

const store = (ledger, ...rows) =>
  importConsoleCsv(ledger, [Buffer.from(`usage_date_utc,workspace,model,cost_usd\n${rows.join("\n")}\n`)], {});

test("an export replaces only its own workspaces, and never adds to a report of them all", async () => {
  const ledger = await ledgerWith();
  const billed = async () => (await ledger.ask("bill")).total.billed_usd;
  await store(ledger, "2026-11-02,Search,Claude Opus 5,10");
  await store(ledger, "2026-11-02,Support,Claude Opus 5,10");
  expect(await billed()).toBe("20");
  await store(ledger, "2026-11-02,Search,Claude Sonnet 5,7");
  expect(await billed()).toBe("17");
  await store(ledger, "2026-11-01,Search,Claude Opus 5,0", "2026-11-03,Search,Claude Opus 5,0");
  expect(await billed()).toBe("17");
  await importConsoleCsv(ledger, [Buffer.from(`${HEADER}\n2026-11-02,Claude Opus 5,16,16\n`)], {});
  await store(ledger, "2026-11-02,Search,Claude Opus 5,6");
  expect(await billed()).toBe("16");
});

test("a day without a row is covered, and searches stand under no model", async () => {
  const searched = message("s", { ...counts(1000), server_tool_use: { web_search_requests: 7 } });
  const ledger = await ledgerWith([record(searched), record(advised("quiet day"), 1440)]);
  await store(ledger, "2026-11-02,A,--,0.07", "2026-11-04,A,Claude Opus 5,1");
  const { total, by_model } = await ledger.ask("bill");
  expect(total).toMatchObject({ days: 3, logged_usd: (await ledger.total()).cost_usd });
  expect(by_model.find((row) => row.model === null)).toMatchObject({ logged_usd: "0.07", reasons: [] });
});

test("equal amounts match, and what the logs cannot know stands beside them", async () => {
  const unpriced = (id) => message(id, counts(9), { model: "house" });
  const ledger = await ledgerWith([
    record(advised("a")),
    record(unpriced("b")),
    record(unpriced("c"), 5000),
    advised("undated"),
  ]);
  await store(ledger, "2026-11-02,A,Claude Opus 5,0.0811");
  expect(await ledger.ask("bill")).toMatchObject({
    verdict: expect.stringMatching(/^The known spend matches the \$0.08 .* but .*1 unpriced response/),
    gaps: [{ what: "1 unpriced response" }, { what: "1 undated response", why: expect.stringContaining("$0.08") }],
  });
});

test("a fetch that gets no report says why, and keeps the stored days", async () => {
  const box = sandbox();
  await box.run(["bill", "import", box.write("cost.csv", CLEAN)]);
  const fetching = async (reply, from = "2026-11-01") => {
    const env = { ANTHROPIC_BASE_URL: (await box.mock(() => reply)).url, ANTHROPIC_ADMIN_KEY: "admin-key" };
    return (await box.run(["bill", "fetch", "--from", from, "--to", "2026-11-20"], env)).stderr;
  };
  expect(await fetching({ text: "<html>Sign in</html>", headers: { "content-type": "text/html" } })).toContain(
    "nothing was stored",
  );
  expect(await fetching({ json: {} })).toContain("nothing was stored");
  expect(await fetching({ status: 400, json: { error: { message: "Over 456 days ago." } } })).toContain(
    "Over 456 days ago.",
  );
  expect(await fetching({}, "2025-12-31")).toContain("starts on 2026-01-01");
  expect((await box.json("bill", "show")).total.billed_usd).toBe("1234.86");
});
