import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { REPORTS } from "@/lib/reports";
import { ENDPOINTS } from "@/server/routes";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, counts, message, record, requestWith, times } from "./support/logs";
import { TODAY } from "./support/processes";
import { sandbox } from "./support/sandbox";

const SEARCH = ["team=search"];
const OF_THE_WHOLE = ["imports", "importDetails", "senders", "teams", "bill", "audit"];
const DAY = 24 * 60;

/** Every name of the other team holds "zz", and each of its responses costs $77.77 or more. */
const theirs = (id, minutes, more = {}) =>
  record(advised(`zz${id}`, { prompt: counts(15_547_800), stop: "max_tokens", model: "claude-haiku-4-5" }), minutes, {
    ...{ conversation_id: `zz-talk${id % 3}`, user_id: "zz@example.com", request: requestWith() },
    ...{ tags: { customer: "zz-shop", "zz-key": "zz" }, ...more },
  });
const ours = (id, minutes, more = {}) =>
  record(advised(id), minutes, {
    conversation_id: `c${id % 3}`,
    user_id: "Ann@example.com",
    tags: { team: "search" },
    ...more,
  });

test("no route or page shows a limited reader a trace of another team, after an admin has asked the same", async () => {
  const box = sandbox({ now: TODAY });
  const ledger = await openTestLedger(join(box.data, "ledger.db"));
  const spanning = [ours(100, 1, { conversation_id: "both" }), theirs(100, 2, { conversation_id: "both" })];
  const log = times(60, (day) => [ours(day, day * DAY), theirs(day, day * DAY)]).flat();
  await ledger.addPaths([box.write("zz-file.jsonl", [...log, ...spanning])]);
  await ledger.act("assignTeam", { team: "zz-team", filter: "user=zz@example.com" });
  await ledger.act("setBudget", { name: "zz-budget", monthly_usd: "1" });
  await ledger.act("setBudget", { name: "Ours", monthly_usd: "1", filter: SEARCH });
  await ledger.act("markSubscription", { filter: "user=zz@example.com" });
  await ledger.act("closeMonth", { month: "2026-11" });
  const tokenOf = async (name, options) => (await ledger.act("createToken", { name, scope: "read", ...options })).token;
  const admin = await tokenOf("zz-admin", { scope: "admin" });
  const readers = [await tokenOf("lead", { filter: SEARCH }), await tokenOf("ann", { user: "ann@example.com" })];
  ledger.close();
  const { url, api } = await box.serve();
  await api("/scores", { token: admin, body: "conversation_id,passed,name\nzz-talk1,true,zz-score\nc1,true,ours\n" });
  await api("/bill", {
    token: admin,
    body: "usage_date_utc,model,workspace,cost_usd\n2026-12-01,Claude Opus 5,zz-space,77.77\n",
  });

  const withIds = (path) => ["1", "both", "zz-talk1", "msg_zz1", "msg_100"].map((id) => path.replace("{id}", id));
  const routes = ENDPOINTS.filter(({ method, path }) => method === "GET" && path !== "/openapi.json").flatMap(
    ({ path, answer }) => [
      ...new Set(withIds(`/api/v1${path}`)),
      ...(REPORTS[answer]?.tables ?? []).map(
        (table) => `/api/v1${path.replace("{id}", "both")}?format=csv&table=${table}`,
      ),
    ],
  );
  const pages = readdirSync("app", { recursive: true })
    .filter((file) => file.endsWith("page.tsx"))
    .flatMap((file) => ["", "?from=2026-11-01&to=2026-11-30&id=both"].map((query) => join("/", dirname(file)) + query));
  const probes = [
    "spend?by=team,user",
    "explore?by=tag:customer",
    "ranking?dimension=conversation",
    "spend?filter=team=zz-team&by=user",
    "statement?month=2026-11",
    "budgets/preview?name=x&daily_usd=0.01&each=user",
  ];
  const paths = [...routes, ...pages, "/metrics", ...probes.map((probe) => `/api/v1/${probe}`)];
  const TRACE = /\bzz\b|msg_zz|77\.7|haiku-4-5/;
  async function tracesFor(token) {
    const found = [];
    for (const path of paths) {
      const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
      // An answer may repeat its question, and the price list and the simulator offer every model.
      const text = (await response.text()).replaceAll(/nonce.{0,40}|team=zz-team/g, "");
      const own = /prices|settings$|settings\?|simulat|experiment|success|recommend|plans|^\/(\?|$)/.test(path)
        ? text.replaceAll("haiku-4-5", "")
        : text;
      if (response.status >= 500 || TRACE.test(own))
        found.push([path, response.status, own.substr(own.search(TRACE) - 60, 120)]);
    }
    return found;
  }
  expect((await tracesFor(admin)).length).toBeGreaterThan(60);
  for (const token of readers) {
    expect(await tracesFor(token)).toEqual([]);
    expect((await api("/spend", { token })).body.total.cost_usd).toBe("4.941");
    expect((await api("/conversations?search=zz", { token })).body.conversations).toEqual([]);
    expect((await api("/conversations/both", { token })).body).toMatchObject({ responses: 1, cost_usd: "0.081" });
    for (const route of ["/imports", "/senders", "/bill", "/teams", "/audit"])
      expect((await api(route, { token })).status).toBe(403);
  }
  expect((await api("/budgets", { token: readers[0] })).body.budgets.map(({ name }) => name)).toEqual(["Ours"]);
});

test("a limited reader's answers equal an admin's on a store with only that team's data", async () => {
  const response = fc.record({
    team: fc.constantFrom("search", "ads", undefined),
    isByRule: fc.boolean(),
    talk: fc.nat(2),
    minutes: fc.nat(20 * DAY),
    prompt: fc.integer({ min: 1000, max: 90_000 }),
    isAdvised: fc.boolean(),
  });
  const OPTIONS = {
    explore: { by: "user,tag:kind" },
    spend: { by: "team,day" },
    budgetPreview: { name: "x", daily_usd: "0.1", each: "user" },
    conversation: { id: "search0" },
    response: { id: "msg_0" },
  };
  const names = Object.keys(REPORTS).filter((name) => !OF_THE_WHOLE.includes(name));
  await fc.assert(
    fc.asyncProperty(
      fc.array(response, { minLength: 3, maxLength: 30, size: "max" }),
      fc.constantFrom("UTC", "Asia/Kathmandu"),
      async (made, tz) => {
        const log = made.map(({ team, isByRule, talk, minutes, prompt, isAdvised }, id) =>
          record(
            isAdvised ? advised(id, { prompt: counts(prompt + id) }) : message(id, counts(prompt + id, 10)),
            minutes + id / 100,
            {
              ...{ conversation_id: `${team}${talk}`, user_id: `of-${team}`, request: requestWith() },
              tags: { kind: `k${talk}`, ...(team && !isByRule && { team }) },
            },
          ),
        );
        const own = log.filter(({ user_id }) => user_id === "of-search");
        fc.pre(own.length > 0);
        const [whole, alone] = [await ledgerWith(log), await ledgerWith(own)];
        await whole.act("assignTeam", { team: "ads", filter: "user=of-ads" });
        for (const ledger of [whole, alone])
          await ledger.act("assignTeam", { team: "search", filter: "user=of-search" });
        for (const name of names) {
          const options = { ...OPTIONS[name], ...("tz" in REPORTS[name].options.shape && { tz }) };
          // Where a response came from, and how much of the bill is stored, is for those who see the whole.
          const shown = ({ origins, billed_days, ...answer }) => answer;
          const ask = (ledger, only) => ledger.ask(name, options, only).then(shown, ({ message }) => message);
          expect([name, await ask(whole, SEARCH)]).toEqual([name, await ask(alone)]);
        }
        for (const ledger of [whole, alone]) await ledger.close();
      },
    ),
    { numRuns: 12 },
  );
});

test("no choice of zone shows the hours after someone has moved to another team", async () => {
  const ledger = await ledgerWith([ours(1, 0, { tags: {} }), ours(2, 15 * 60, { tags: {} })]);
  await ledger.act("assignTeam", { team: "search", filter: "user=Ann@example.com" });
  await ledger.act("assignTeam", { team: "ads", filter: "user=Ann@example.com", from: "2026-11-03" });
  for (const tz of ["Pacific/Honolulu", "Pacific/Kiritimati"])
    expect((await ledger.ask("spend", { tz, by: "team" }, SEARCH)).rows).toMatchObject([
      { team: "search", cost_usd: "0.081" },
    ]);
});

test("conversations are ranked and paged by the reader's own part", async () => {
  const ledger = await ledgerWith([ours(0, 0), ours(3, 1), ours(1, 2), theirs(1, 3, { conversation_id: "c1" })]);
  const first = await ledger.ask("conversations", { limit: 1 }, SEARCH);
  const second = await ledger.ask("conversations", { limit: 1, cursor: first.next_cursor }, SEARCH);
  expect([first, second]).toMatchObject([
    { conversations: [{ conversation: "c0" }] },
    { conversations: [{ conversation: "c1" }], next_cursor: null },
  ]);
});

test("forgetting what a token is limited to never widens it, and only a read token can be limited", async () => {
  const ledger = await ledgerWith([ours(1, 0)]);
  await ledger.act("createToken", { name: "one", scope: "read", user: "ann@example.com" });
  await ledger.act("createToken", { name: "two", scope: "read", filter: ["user=Ann@example.com", "user=u2"] });
  await ledger.act("forget", { label: "user=Ann@example.com" });
  expect((await ledger.act("showTokens")).tokens).toMatchObject([{ name: "two", filter: ["user=u2"] }]);
  expect(() => ledger.act("createToken", { name: "x", scope: "admin", filter: SEARCH })).toThrow("Only a read token");
  expect(() => ledger.act("createToken", { name: "x", scope: "read", filter: "role=advisor" })).toThrow("Limit it to");
});

test("a limited reader hears that an import broke off, and not its name", async () => {
  const ledger = await ledgerWith([ours(1, 0)]);
  await (await ledger.usage.beginImport({ name: "zz-file", via: "upload" })).interrupt("zz");
  expect((await ledger.ask("contents", {}, SEARCH)).unfinished_jobs).toEqual([
    { kind: "other", name: "An import", error: null },
  ]);
});
