import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import Database from "better-sqlite3";
import fc from "fast-check";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { importConsoleCsv } from "@/lib/admin/bill/console-csv";
import { ImportRun } from "@/lib/ingest/import-run";
import { selectionOf } from "@/lib/query/selection";
import { openTestLedger } from "./support/ledger";
import { counts, jsonLines, message, record, times, transcriptLine } from "./support/logs";
import { runsOf } from "./support/properties";
import { sandbox } from "./support/sandbox";
import { addScores } from "./support/scores";
import { storedText } from "./support/stored";

const NAME = "zoë.x7@example.com";

const filesWith = (box, text) =>
  readdirSync(box.data).filter((name) => readFileSync(join(box.data, name)).includes(text));
const rowsBy = async (ledger, by) => (await ledger.ask("spend", { by })).rows.map((row) => [row[by], row.cost_usd]);

async function responsesOf(ledger) {
  const found = {};
  for await (const { name, records } of ledger.usage.scan(
    await selectionOf(await ledger.ledger(), { tz: "UTC", filter: [] }),
  ))
    for (const { id, time, rows } of records)
      found[id] = { name, time, tokens: rows[0].tokens, customer: rows[0].labels.tags?.customer };
  return found;
}

test("a person leaves every byte of a running server's data folder, and does not come back", async () => {
  const box = sandbox();
  const { token } = await box.json("token", "create", "lead", "--scope", "admin");
  const own = await box.json("token", "create", `laptop of ${NAME}`, "--scope", "ingest", "--user", NAME);
  await box.run(["token", "create", "laptop of forgotten", "--scope", "ingest"]);
  const { url, api } = await box.serve();
  const log = (first) => `${jsonLines(times(100, (id) => record(message(first + id), id)))}{"usage": torn\n`;
  const paths = [
    box.write(`${NAME}.jsonl`, log(0)),
    box.write("all.zip", zipSync({ [`${NAME}.jsonl`]: Buffer.from(log(100)) })),
  ];
  async function importAll() {
    await box.run(["import", ...paths, "--user", NAME]);
    const sending = ["--server", url, "--sender", `${NAME} at home`, "--user", NAME];
    await box.run(["import", box.write("sent.jsonl", log(200)), ...sending], { ADVISOR_LEDGER_TOKEN: own.token });
    await api(`/imports?name=${encodeURIComponent(NAME)}.log`, { token: own.token, body: log(300) });
  }
  await importAll();
  const put = (route, json) => api(route, { token, method: "PUT", json });
  await put("/teams", { team: "search", filter: `user=${NAME}` });
  await put("/budgets", { name: "theirs", monthly_usd: 1, filter: [`user=${NAME}`, "role=advisor"] });
  await put("/budgets", { name: `${NAME} and u2`, monthly_usd: 1, filter: [`user=${NAME}`, "user=u2"] });
  const byTeam = async () => (await api("/spend?by=team,user", { token })).body.rows;
  expect(await byTeam()).toMatchObject([{ team: "search", user: NAME, cost_usd: "1.2" }]);
  expect(filesWith(box, NAME)).not.toEqual([]);

  const { body } = await api("/forget", { token, json: { label: `user=${NAME}` } });
  expect(body).toMatchObject({
    was_logged: true,
    also_in: [],
    message: expect.stringContaining("laptop of forgotten 2"),
  });
  expect(filesWith(box, NAME)).toEqual([]);
  expect((await api("/budgets", { token })).body.budgets).toMatchObject([
    { name: "forgotten and u2", filter: ["user=u2"] },
  ]);
  await importAll();
  expect(filesWith(box, NAME)).toEqual([]);
  expect(await byTeam()).toMatchObject([{ team: "search", user: null, cost_usd: "1.2" }]);
  for (const route of ["/imports", "/dimensions", "/responses/msg_1", "/conversations", "/overview", "/export"])
    expect([route, JSON.stringify((await api(route, { token })).body).includes("\uFFFD")]).toEqual([route, false]);

  const [rule] = (await api("/teams", { token })).body.rules;
  expect(rule).toMatchObject({ dimension: "user", value: null, matches: true });
  await api(`/teams?filter=${encodeURIComponent(rule.filter)}`, { token, method: "DELETE" });
  expect(await byTeam()).toMatchObject([{ team: null }]);
});

test("no response changes its id, and the same logs add nothing afterwards", async () => {
  const line = fc.record({
    // Without an id, under one that a gateway shares, or under its own.
    id: fc.constantFrom(undefined, "msg_shared", "own"),
    customer: fc.constantFrom(undefined, "a", "gone", "z"),
    input: fc.constantFrom(10, 20),
    isDated: fc.boolean(),
  });
  const file = fc.tuple(
    fc.array(line, { minLength: 1, maxLength: 6 }),
    fc.constantFrom(undefined, 1e12 * 1.7, 1e12 * 1.71),
  );
  const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 3 }), async (files) => {
    const ledger = await openTestLedger();
    async function importAll() {
      for (const [number, [lines, time]] of files.entries()) {
        const log = lines.map(({ id, customer, input, isDated }, index) => ({
          ...(isDated && record({})),
          tags: { customer },
          response: message(0, counts(input, 1), { id: id === "own" ? `msg_${number}_${index}` : id }),
        }));
        await ledger.add(log, { defaults: time && { time } });
      }
    }
    await importAll();
    const before = await responsesOf(ledger);
    await ledger.act("forget", { label: "tag:customer=gone" });
    const after = await responsesOf(ledger);
    // Where two copies of one response name different customers, the other one's now stands.
    for (const [id, one] of Object.entries(before))
      if (one.customer === "gone") one.customer = id.startsWith("msg_shared") ? after[id]?.customer && "z" : undefined;
    expect(after).toEqual(before);
    await importAll();
    expect(await responsesOf(ledger)).toEqual(before);
    await ledger.act("forget", { label: "tag:customer=a" });
    expect(Object.keys(await responsesOf(ledger)).sort()).toEqual(Object.keys(before).sort());
    ledger.close();
  });
  await fc.assert(property, { numRuns: runsOf(100) });
});

test("no other import's person or tag takes over the spend", async () => {
  const ledger = await openTestLedger();
  const log = [record(message(1), 0, { tags: { customer: "gone" } })];
  await ledger.add(log, { defaults: { user: "mistaken", tags: { customer: "other" } } });
  await ledger.add(log, { defaults: { user: "leaver" } });
  for (const label of ["user=leaver", "tag:customer=gone"]) await ledger.act("forget", { label });
  for (const by of ["user", "tag:customer"]) expect(await rowsBy(ledger, by)).toEqual([[null, "0.003"]]);
});

test("an import that is under way does not bring back what is forgotten meanwhile", async () => {
  const ledger = await openTestLedger();
  const run = new ImportRun(await ledger.usage.beginImport({ name: "slow", via: "cli", defaults: { user: "leaver" } }));
  await ledger.act("forget", { label: "user=leaver", anyway: true });
  await ledger.act("forget", { label: "tag:customer=gone", anyway: true });
  const log = jsonLines([record(message(1), 0, { tags: { customer: "gone" } })]);
  await run.complete(() => run.addStream("log.jsonl", Readable.from([Buffer.from(log)])));
  for (const by of ["user", "tag:customer"]) expect(await rowsBy(ledger, by)).toEqual([[null, "0.003"]]);
});

test("a project leaves the bookmark of a transcript that goes on growing", async () => {
  const box = sandbox();
  const lineOf = (id) => transcriptLine(message(id), id, { cwd: "/home/someone/client7x", gitBranch: "client7x/fix" });
  const path = box.write("session.jsonl", [lineOf(1)]);
  await box.run(["import", path]);
  expect(await box.run(["forget", "project=client7x"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect((await box.json("forget", "project=client7x", "--yes")).also_in).toEqual(["branch"]);
  await box.run(["forget", "branch=client7x/fix", "--yes"]);
  expect(filesWith(box, "client7x")).toEqual([]);
  appendFileSync(path, jsonLines([lineOf(2)]));
  await box.run(["import", path, box.write("other.jsonl", [{ ...lineOf(3), sessionId: "s2" }])]);
  expect(filesWith(box, "client7x")).toEqual([]);
  expect((await box.json("report", "--by", "project,branch")).rows).toMatchObject([
    { project: null, branch: null, cost_usd: "0.009" },
  ]);
});

test("it waits for a reader that still holds the old pages", async () => {
  const box = sandbox();
  const ledger = await openTestLedger(join(box.data, "ledger.db"));
  await ledger.add([record(message(1))], { defaults: { user: NAME } });
  const reader = new Database(join(box.data, "ledger.db"));
  reader.exec("begin; select * from copies");
  setTimeout(() => reader.exec("commit"), 300);
  await ledger.act("forget", { label: `user=${NAME}` });
  expect(filesWith(box, NAME)).toEqual([]);
  reader.close();
  ledger.close();
});

test("a forgotten team's people do not fall back to an older rule", async () => {
  const ledger = await openTestLedger();
  await ledger.add([record(message(1)), record(message(2), 0, { tags: { team: "secret" } })], {
    defaults: { user: "u1" },
  });
  await ledger.add([record(message(3), 0, { tags: { team: "secret" } })]);
  await ledger.act("assignTeam", { team: "old", filter: "user=u1" });
  await ledger.act("assignTeam", { team: "secret", filter: "user=u1", from: "2026-11-01" });
  await ledger.act("forget", { label: "team=secret" });
  expect(await rowsBy(ledger, "team")).toEqual([[null, "0.009"]]);
});

test("a value that was never logged is said to be so, and what is no label is refused", async () => {
  const ledger = await openTestLedger();
  expect(await ledger.act("forget", { label: "user=nobody" })).toMatchObject({ was_logged: false });
  for (const label of ["user=", "user", "model=claude-opus-5", "forgotten:user=x"])
    expect(() => ledger.act("forget", { label })).toThrow("label: ");
});

test("a name can be forgotten in conversations, scores and the bill too, and each place is named first", async () => {
  const ledger = await openTestLedger();
  await ledger.add([record(message(1), 0, { conversation_id: "zed7x" })], { defaults: { user: "zed7x" } });
  await addScores(ledger, [{ conversation_id: "zed7x", name: "zed7x", passed: true }]);
  await importConsoleCsv(
    ledger,
    [Buffer.from("usage_date_utc,workspace,model,cost_usd\n2026-11-02,zed7x,Claude Opus 5,1\n")],
    {},
  );
  const { also_in } = await ledger.act("forget", { label: "user=zed7x" });
  expect(also_in.toSorted()).toEqual(["conversation", "score", "workspace"]);
  for (const kind of also_in) await ledger.act("forget", { label: `${kind}=zed7x` });
  expect(await storedText(ledger)).not.toContain("zed7x");
  expect([(await ledger.total()).cost_usd, (await ledger.ask("bill")).total.billed_usd]).toEqual(["0.003", "1"]);
  expect((await ledger.ask("success")).unmatched_scores).toBe(0);
});

test("it lists what will change, spares other names, changes nothing for a misspelling, and leaves spend assignable", async () => {
  const ledger = await openTestLedger();
  for (const user of ["ann", "ann-marie", "bob"]) await ledger.add([record(message(user))], { defaults: { user } });
  await ledger.act("setBudget", { name: "ann-marie and Bob", monthly_usd: 5, filter: ["user=ann-marie", "user=bob"] });
  const budgets = async () => (await ledger.ask("budgets")).budgets.map(({ name, filter }) => [name, ...filter]);
  const before = await budgets();
  await ledger.act("forget", { label: "user=ann" });
  expect(await ledger.act("forget", { label: "user=Bob" })).toMatchObject({
    changes: [],
    message: expect.stringContaining("user=bob"),
  });
  expect((await ledger.act("forget", { label: "user=bob", dry_run: true })).changes.join()).toContain("budget");
  expect([await budgets(), (await rowsBy(ledger, "user")).map(([user]) => user).sort()]).toEqual([
    before,
    ["ann-marie", "bob", null],
  ]);

  const { dimension, value } = (await ledger.ask("teams")).unassigned.find((row) => row.dimension === "forgotten:user");
  await ledger.act("assignTeam", { team: "search", filter: `${dimension}=${value}` });
  expect(await rowsBy(ledger, "team")).toContainEqual(["search", "0.003"]);
});

test("a forgotten team's spend goes to no other team, and a forgotten session leaves its compactions", async () => {
  const ledger = await openTestLedger();
  const compaction = {
    ...transcriptLine(undefined, 1, { sessionId: "session7x" }),
    type: "system",
    subtype: "compact_boundary",
  };
  await ledger.add(
    [
      record(message(1), 0, { tags: { team: "secret" } }),
      transcriptLine(message(2), 0, { sessionId: "session7x" }),
      compaction,
    ],
    { defaults: { user: "u1" } },
  );
  await ledger.act("assignTeam", { team: "search", filter: "user=u1", from: "2026-11-01" });
  for (const label of ["team=secret", "conversation=session7x"]) await ledger.act("forget", { label });
  expect((await rowsBy(ledger, "team")).sort()).toEqual([
    [null, "0.003"],
    ["search", "0.003"],
  ]);
  expect(await storedText(ledger)).not.toContain("session7x");
});
