import { Readable } from "node:stream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { actingOn } from "@/lib/admin";
import { importConsoleCsv } from "@/lib/admin/bill/console-csv";
import { importTeams, readTeamsFile } from "@/lib/admin/teams/file";
import { ledgerWith } from "./support/ledger";
import { counts, message, record, transcriptLine } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { storedText } from "./support/stored";

const NOVEMBER = { month: "2026-11" };
const DAY = 24 * 60;
let lastId = 0;
const spent = (dollars, team, { day = 0, id = `${++lastId}`, ...more } = {}) =>
  record(message(id, counts(dollars * 500_000)), day * DAY, { tags: team ? { team } : {}, ...more });
const bytesOf = (text) => Readable.from([Buffer.from(text)]);
const addBill = async (ledger, ...rows) =>
  importConsoleCsv(await ledger.ledger(), bytesOf(["usage_date_utc,model,workspace,cost_usd", ...rows].join("\n")), {});
const BILL = [
  "2026-11-01,Claude Sonnet 5,Search,1.254",
  "2026-11-20,Claude Sonnet 5,Search,1",
  "2026-11-30,Claude Sonnet 5,Other,3.004",
];
const chargesIn = ({ charges }) => charges.map(({ line, name, charged_usd }) => `${name ?? line} ${charged_usd}`);

describe("beside a bill", () => {
  test("a workspace's owner pays what it was billed, from its rule's first day, and the rest is the last line", async () => {
    const ledger = await ledgerWith([spent(2, "search"), spent(1, "ads"), spent(0.5)]);
    await addBill(ledger, ...BILL);
    await ledger.act("assignTeam", { team: "search", filter: "workspace=Search" });
    await ledger.act("assignTeam", { team: "new", filter: "workspace=Search", from: "2026-11-15" });
    const statement = await ledger.ask("statement", { ...NOVEMBER, tz: "Asia/Tokyo" });
    expect(statement).toMatchObject({ tz: "UTC", amount_usd: "3.50", billed_usd: "5.26", invoice_usd: "5.26" });
    expect(chargesIn(statement)).toEqual(["search 1.25", "ads 1.00", "new 1.00", "unassigned 0.50", "difference 1.51"]);
    expect(statement.unlogged).toContainEqual({ team: "search", amount_usd: "-0.75" });
  });

  test("before it owned a workspace a team pays what it logged, and once closed its reader sees that, also after a merge", async () => {
    const ledger = await ledgerWith([spent(2, "Search"), spent(0.25, "Search", { day: 20 }), spent(1, "search")]);
    await addBill(ledger, ...BILL);
    await ledger.act("assignTeam", { team: "Search", filter: "workspace=Search", from: "2026-11-15" });
    await ledger.act("closeMonth", NOVEMBER);
    await ledger.act("mergeTeam", { team: "Search", into: "search" });
    const own = await ledger.ask("statement", NOVEMBER, ["team=Search"]);
    expect([chargesIn(own), own.billed_usd, own.changed_since]).toEqual([["Search 3.00", "search 1.00"], null, []]);
  });

  test("a forgotten team's subscription stays apart", async () => {
    const ledger = await ledgerWith();
    await ledger.add([transcriptLine(message("code", counts(2_000_000)))], { defaults: { user: "u1" } });
    await ledger.act("assignTeam", { team: "ml", filter: "user=u1" });
    expect((await ledger.act("markSubscription", { filter: ["team=ml", "team=lm"] })).message).toContain(
      "None is logged with team=lm yet",
    );
    await ledger.act("forget", { label: "team=ml" });
    expect((await ledger.ask("statement", NOVEMBER)).amount_usd).toBe("0.00");
  });

  test("one that lacks a day, or a filter, leaves the logged spend alone", async () => {
    const ledger = await ledgerWith([spent(2, "search")]);
    await addBill(ledger, ...BILL.slice(0, 2));
    expect(await ledger.ask("statement", NOVEMBER)).toMatchObject({ billed_usd: null, billed_days: 20, unlogged: [] });
    await addBill(ledger, ...BILL);
    expect(await ledger.ask("statement", { ...NOVEMBER, filter: "team=search" })).toMatchObject({ billed_usd: null });
  });

  test("a cloud's spend and a marked subscription stand apart, also once the person is forgotten", async () => {
    const ledger = await ledgerWith([spent(1, "search"), spent(2, "search", { id: "bdrk_1" })]);
    await ledger.add([transcriptLine(message("code", counts(2_000_000)))], { defaults: { user: "u1" } });
    await ledger.act("markSubscription", { filter: "user=u1" });
    expect(await ledger.ask("statement", NOVEMBER)).toMatchObject({
      amount_usd: "3.00",
      apart: [{ paid_by: "subscription", cost_usd: "4" }],
    });
    await addBill(ledger, ...BILL);
    await ledger.act("forget", { label: "user=u1" });
    expect(await ledger.ask("statement", NOVEMBER)).toMatchObject({
      amount_usd: "1.00",
      apart: [{ cost_usd: "4" }, { paid_by: "cloud", cost_usd: "2" }],
    });
    expect((await ledger.ask("bill")).total.logged_usd).toBe("1");
  });

  test("a fetch goes by workspace and product, and a file of the same days does not add to it", async () => {
    const row = (workspace_id, product, amount) => ({
      starting_at: "2026-11-02T00:00:00Z",
      group: { model: "claude-sonnet-5", workspace_id, product },
      cost: { amount },
    });
    const anthropic = await sandbox().mock(({ url }) => ({
      json: {
        has_more: false,
        data: url.pathname.endsWith("/workspaces")
          ? [{ id: "w1", name: "Search" }]
          : [row("w1", null, "300"), row("w2", "claude_code", "100"), row("w1", "chat", "250")],
      },
    }));
    vi.stubEnv("ANTHROPIC_ADMIN_KEY", "made-up").stubEnv("ANTHROPIC_BASE_URL", anthropic.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    const ledger = await ledgerWith([spent(2, "search")]);
    await ledger.act("fetchBill", { from: "2026-11-01", to: "2026-11-30" });
    await ledger.act("assignTeam", { team: "search", filter: "workspace=Search" });
    await addBill(ledger, "2026-11-02,Claude Sonnet 5,Search,3");
    const statement = await ledger.ask("statement", NOVEMBER);
    expect(chargesIn(statement)).toEqual(["search 3.00", "chat 2.50", "difference 1.00"]);
    expect([statement.billed_usd, statement.invoice_usd, (await ledger.ask("bill")).total.billed_usd]).toEqual([
      "4.00",
      "6.50",
      "4",
    ]);
  });
});

describe("a closed month", () => {
  test("stays through imports, prices, rules and pruning, and says what changed", async () => {
    const ledger = await ledgerWith([spent(2, "search"), spent(1, "ads", { day: 20 })]);
    await ledger.act("closeMonth", { ...NOVEMBER, tz: "Europe/Paris" });
    const closed = chargesIn(await ledger.ask("statement", NOVEMBER));
    await ledger.act("prune", { before: "2026-11-10" });
    expect(await ledger.ask("statement", NOVEMBER)).toMatchObject({ tz: "Europe/Paris", changed_since_usd: "0.00" });
    await ledger.add([spent(4, "search", { day: 21 })]);
    await ledger.act("setDiscount", { percent: "50" });
    const later = await ledger.ask("statement", NOVEMBER);
    expect([chargesIn(later), later.changed_since_usd, later.prices.discounts]).toEqual([closed, "1.50", []]);
    expect(await ledger.ask("statement", NOVEMBER, ["team=ads"])).toMatchObject({
      amount_usd: "1.00",
      changed_since_usd: "-0.50",
    });
    await expect(ledger.act("closeMonth", NOVEMBER)).rejects.toThrow("closed already");
    await expect(ledger.act("reopenMonth", NOVEMBER)).rejects.toThrow("pruned");
    await ledger.act("reopenMonth", { ...NOVEMBER, anyway: true });
    expect(await ledger.ask("statement", NOVEMBER)).toMatchObject({
      amount_usd: "2.50",
      changed_since_usd: null,
      prices: { discounts: [{ percent: "50" }] },
    });
  });

  test("loses a forgotten team's name and keeps its amount", async () => {
    const ledger = await ledgerWith([spent(2, "skunkworks"), spent(1, "ads")]);
    await ledger.act("closeMonth", NOVEMBER);
    await ledger.act("forget", { label: "team=skunkworks" });
    const statement = await ledger.ask("statement", NOVEMBER);
    expect([chargesIn(statement), statement.changed_since]).toEqual([["forgotten 1 2.00", "ads 1.00"], []]);
    expect(await storedText(ledger)).not.toContain("skunkworks");
  });

  test("must have ended", async () =>
    expect((await ledgerWith()).act("closeMonth", { month: "2099-01" })).rejects.toThrow("has not ended"));
});

describe("teams in bulk", () => {
  const read = (text, encoding) =>
    readTeamsFile(Buffer.from(text, encoding)).rules.map(({ value, team, from }) => [value, team, from]);

  test.each([
    ["plainly", "user,team,from\nzoë,search,\nu2,ads,2026-11-14\n"],
    ["under a title", 'Teams;;\r\n\r\nName;E-Mail;Team;From\r\nZ; zoë ;search;\r\n;;;\r\nU;u2;"ads";14.11.2026\r\n'],
    ["as UTF-16", "\uFEFFTeam\tUser\tFrom\nsearch\tzoë\nads\tu2\t11/14/2026\n", "utf16le"],
  ])("a file saved %s is read", (_, text, encoding = "utf8") =>
    expect(read(text, encoding)).toEqual([
      ["zoë", "search", null],
      ["u2", "ads", "2026-11-14"],
    ]),
  );

  test.each([
    ["user,team\nzoë,search", "Line 2: it is not UTF-8", "latin1"],
    ["u1,search", "needs a header"],
    ["user,team\nu1,", "Line 2: it names no team"],
    ["user,team\nA@x.example,a\na@x.example,b", "Lines 2 and 3"],
    ["user,team,from\nu1,a,1/2/2026", "day first or month first"],
    ["user,team\n1.2E+11,a", "a spreadsheet has turned"],
    ["user,team\nu1,#N/A", "formula"],
  ])("%j is refused", (text, why, encoding = "utf8") => expect(() => read(text, encoding)).toThrow(why));

  test("an address finds its logs in any capitals, and a merge takes logs, rules, budgets and readers along", async () => {
    const ledger = await ledgerWith([
      spent(1, "Search"),
      spent(2, "search"),
      spent(4, undefined, { user_id: "U@x.example" }),
    ]);
    await importTeams(await ledger.ledger(), bytesOf("email,team\nu@x.example,Search"));
    await ledger.act("setBudget", { name: "b", monthly_usd: "1", filter: "team=Search" });
    await ledger.act("mergeTeam", { team: "Search", into: "search" });
    for (const [options, only] of [[{}], [{ filter: "team=search" }], [{}, ["team=Search"]]])
      expect((await ledger.ask("spend", { by: "team", ...options }, only)).rows).toMatchObject([
        { team: "search", cost_usd: "7" },
      ]);
    expect((await ledger.ask("conversations")).conversations.map(({ team }) => team)).toEqual([
      "search",
      "search",
      "search",
    ]);
    expect([(await ledger.ask("teams")).teams, (await ledger.ask("budgets")).budgets[0].filter]).toEqual([
      ["search"],
      ["team=search"],
    ]);
    await expect(ledger.act("mergeTeam", { team: "search", into: "Search" })).rejects.toThrow("one team already");
  });
});

describe("the audit log", () => {
  test("has each change with no secret, and forgetting reaches it", async () => {
    const ledger = await ledgerWith([spent(1, "a", { user_id: "Leaver@x.example" })]);
    const act = actingOn(ledger.ledger, { who: "leaver@x.example", via: "page" });
    await act("assignTeam", { team: "a", filter: "user=Leaver@x.example" });
    await act("setWebhook", { url: "https://chat.example/secret-path" });
    const { token } = await act("createToken", { name: "t", scope: "read" });
    await act("showTokens", {});
    await act("prune", { before: "2026-01-01", dry_run: true });
    await expect(act("reopenMonth", NOVEMBER)).rejects.toThrow();
    await actingOn(ledger.ledger, { who: "admin", via: "api" })("forget", { label: "user=Leaver@x.example" });
    const { changes } = await ledger.ask("audit");
    expect(changes.map(({ who, action, details }) => [who, action, ...details].join(" "))).toEqual([
      "admin forget label=user",
      "forgotten create token name=t scope=read",
      "forgotten set webhook url=(hidden)",
      "forgotten assign team team=a filter=user=forgotten",
    ]);
    expect(JSON.stringify(changes)).not.toContain(token);
  });

  test("tells a command, the API and a page apart, and lists no live batch", async () => {
    const box = sandbox();
    const { token } = await box.json("token", "create", "lead", "--scope", "admin");
    const { api, url } = await box.serve();
    for (const route of ["/imports", "/imports?sender=s"]) await api(route, { token, body: [spent(1, "a")] });
    await api("/discounts", { token, method: "PUT", json: { percent: 10 }, headers: { origin: url } });
    expect((await box.json("audit")).changes).toMatchObject([
      { who: "lead", via: "page", action: "set discount", details: ["percent=10"] },
      { who: "lead", via: "api", action: "import logs" },
      { via: "command", action: "create token" },
    ]);
  });
});
