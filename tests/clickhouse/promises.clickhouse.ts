import { readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { expect, onTestFinished, test } from "vitest";
import { advisorLedger } from "@/sdk";
import { startClickHouse } from "../../scripts/clickhouse/start.js";
import { clickHouse, rowsAsText, sql } from "../support/clickhouse";
import { advised, jsonLines, message, record, times } from "../support/logs";
import { stateOf } from "../support/properties";
import { eventually, sandbox } from "../support/sandbox";
import { onClickHouse, onSqlite, relay } from "./support";

const turns = (first, count, more = {}) =>
  times(count, (id) => record(advised(first + id), first + id, { conversation_id: `c${id % 2}`, ...more }));
const EARLIER = turns(0, 4, { tags: { extra: "leaver" } });
const LATER = turns(2, 4);

const CHANGES = {
  "an import": (ledger) => ledger.add(LATER, { defaults: { tags: { team: "search" } } }),
  "a removal": (ledger) => ledger.usage.retract(1),
  forgetting: (ledger) => ledger.usage.forget({ dimension: "tag:extra", value: "leaver", spared: [] }),
};

async function prepared(ledger) {
  await ledger.add(EARLIER);
  await ledger.add(turns(3, 2));
  return ledger;
}

const figuresOf = async (ledger) => ({
  summary: await ledger.ask("spend", { by: "role,tag:team,tag:extra" }),
  rows: await ledger.ask("spend", { by: "conversation,tag:extra" }),
  calls: (await ledger.ask("advice")).calls,
});

test.each(Object.keys(CHANGES))("%s that loses ClickHouse at any insert is whole or absent", async (name) => {
  const change = CHANGES[name];
  const expected = await prepared(await onSqlite());
  const before = await figuresOf(expected);
  await change(expected);
  const after = await figuresOf(expected);
  expect(after).not.toEqual(before);

  const between = await relay();
  let inserts = 0;
  for (; ; inserts++) {
    const ledger = await prepared(await onClickHouse(undefined, between.url));
    between.breakAt(inserts, inserts % 2 === 0);
    const error = await change(ledger).then(
      () => undefined,
      (thrown) => thrown,
    );
    between.mend();
    if (!error) break;
    expect(error.message).toContain("cannot be reached");
    expect([before, after]).toContainEqual(await figuresOf(ledger));
    await change(ledger);
    expect(await figuresOf(ledger)).toEqual(after);
    if (name === "forgetting") expect(await rowsAsText(ledger.usageDatabase)).not.toContain("leaver");
  }
  expect(inserts).toBeGreaterThan(6);
});

test("totals take a write once, even where ClickHouse no longer knows the insert's token", async () => {
  const between = await relay();
  const ledger = await onClickHouse(undefined, between.url);
  await sql(`alter table ${ledger.usageDatabase}.totals modify setting non_replicated_deduplication_window = 0`);
  between.breakAfter("totals");
  await expect(ledger.add(LATER)).rejects.toThrow("cannot be reached");
  between.mend();
  expect(await ledger.total()).toMatchObject({ responses: 4, cost_usd: "0.324" });
});

test("a journal that was cut short is dropped, since none of it was sent", async () => {
  const between = await relay();
  const path = join(sandbox({ spawns: true }).data, "ledger.db");
  const ledger = await onClickHouse(path, between.url);
  const writer = await ledger.usage.beginImport({ name: "scores", via: "cli" });
  between.breakAt(0);
  await expect(writer.writeScores([{ conversation: "c", name: "n", value: 1, task: null }])).rejects.toThrow();
  between.mend();
  const journal = `${path}-clickhouse-journal`;
  truncateSync(journal, statSync(journal).size - 1);
  expect(await ledger.usage.scoreNames(5)).toEqual([]);
  expect(readFileSync(journal)).toHaveLength(0);
});

const MANY = 50_000;
const manyResponses = () => times(MANY, (id) => record(message(id), id / 100, { conversation_id: `c${id % 5000}` }));

test("an import that is killed, and one whose ClickHouse is killed, lose and double nothing", async () => {
  const box = sandbox({ spawns: true });
  let own = await startClickHouse(join(box.folder, "clickhouse"));
  onTestFinished(() => own.stop());
  const env = { ADVISOR_LEDGER_CLICKHOUSE_URL: own.url };
  const total = async (...args) => JSON.parse((await box.run(["report", "--json", ...args], env)).stdout).total;
  const isWriting = () =>
    statSync(join(box.data, "ledger.db-clickhouse-journal"), { throwIfNoEntry: false })?.size > 1e6;
  const path = box.write("log.jsonl", manyResponses());

  const killed = box.start(["import", path], env);
  await expect.poll(isWriting, { timeout: 120_000, interval: 5 }).toBe(true);
  killed.child.kill("SIGKILL");
  await killed.ended;
  const part = await total();
  expect(part.responses).toBeLessThan(MANY);
  expect(await total("--by", "conversation")).toEqual(part);

  const stranded = box.start(["import", path], env);
  await expect.poll(isWriting, { timeout: 120_000, interval: 5 }).toBe(true);
  await own.stop();
  expect(await stranded.ended).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot be reached") });

  own = await startClickHouse(join(box.folder, "clickhouse"), new URL(own.url).port);
  expect((await box.run(["import", path], env)).status).toBe(0);
  // What was acknowledged outlasts a kill.
  await own.stop();
  own = await startClickHouse(join(box.folder, "clickhouse"), new URL(own.url).port);
  for (const args of [[], ["--by", "conversation"]])
    expect(await total(...args)).toMatchObject({ responses: MANY, cost_usd: "150" });
});

test("conversations and repeats that span an import's writes come out as on SQLite", async () => {
  const line = (id, conversation) => record(advised(id), id % 500, { conversation_id: conversation });
  // Each write has conversations of its own, adds to one of the write before, and repeats some of the first.
  const log = times(35_000, (id) => (id % 1000 === 999 ? line(id % 7, "early") : line(id, `c${Math.floor(id / 70)}`)));
  const [expected, ledger] = [await onSqlite(), await onClickHouse()];
  for (const one of [expected, ledger]) await one.add(log, { defaults: { tags: { team: "search" } } });
  expect((await ledger.ask("spend")).total.responses).toBe(35_000 - 35);
  expect(await figuresOf(ledger)).toEqual(await figuresOf(expected));
});

test("imports from several processes count each response once", async () => {
  const box = sandbox({ spawns: true });
  const env = { ADVISOR_LEDGER_CLICKHOUSE_URL: clickHouse.url.href };
  const runs = await Promise.all(
    times(3, (id) => box.run(["import", box.write(`${id}.jsonl`, turns(50 * id, 100))], env)),
  );
  expect(runs.map(({ stderr }) => stderr.replace(/Waiting.*\n/g, ""))).toEqual(["", "", ""]);
  expect(JSON.parse((await box.run(["report", "--json"], env)).stdout).total).toMatchObject({
    responses: 200,
    cost_usd: "16.2",
  });
});

test("while ClickHouse is away the server starts, pages say so, and a sender's retry arrives once", async () => {
  const [box, between] = [sandbox({ spawns: true }), await relay()];
  between.cut();
  const { url, api } = await box.serve([], {
    ADVISOR_LEDGER_CLICKHOUSE_URL: between.url.replace("//", "//default:SECRET@"),
  });
  for (const page of ["/", "/explore", "/plans", "/imports", "/success"]) {
    const answer = await fetch(url + page);
    const html = await answer.text();
    expect([page, answer.status, html.includes("SECRET")]).toEqual([page, 200, false]);
    expect(html).toMatch(/role="alert">ClickHouse at \S+ cannot be reached/);
  }
  const refused = await api("/imports?sender=app", { body: LATER });
  expect([refused.status, refused.body.error.code]).toEqual([503, "unavailable"]);
  expect((await api("/tokens")).status).toBe(200);

  const sender = advisorLedger({ url });
  const baseURL = (await box.mock(() => ({ json: advised("retried") }))).url;
  const client = new Anthropic({ apiKey: "made-up", baseURL, middleware: [sender] });
  await client.messages.create({ model: "claude-sonnet-5", max_tokens: 10, messages: [] });
  const closing = sender.close();
  await eventually(() => between.state.refused).toBeGreaterThan(between.state.refused);
  between.mend();
  expect(await closing).toMatchObject({ sent: 1, dropped: 0 });
  expect((await api("/spend")).body.total).toMatchObject({ responses: 1, cost_usd: "0.081" });
});

test("a forgotten value leaves every row, also where its tag has come to have many values", async () => {
  const ledger = await onClickHouse();
  const customers = (first, count) =>
    times(count, (id) => record(message(first + id), id, { tags: { customer: `customer-${first + id}-x` } }));
  await ledger.add(customers(0, 10));
  await ledger.add(customers(10, 500));
  expect(await rowsAsText(ledger.usageDatabase)).toContain("customer-3-x");
  expect(await ledger.act("forget", { label: "tag:customer=customer-3-x" })).toMatchObject({ was_logged: true });
  expect(await rowsAsText(ledger.usageDatabase)).not.toContain("customer-3-x");
  expect(await ledger.total()).toMatchObject({ responses: 510, cost_usd: "1.53" });
  expect(await ledger.total({ filter: "tag:customer=" })).toMatchObject({ responses: 1 });
});

test("a database from another version of the rules is derived again, and one of a newer format is refused", async () => {
  const path = join(sandbox({ spawns: true }).data, "ledger.db");
  const ledger = await prepared(await onClickHouse(path));
  const expected = await stateOf(ledger);
  const database = ledger.usageDatabase;
  const changeState = (from, to) =>
    sql(
      `insert into ${database}.state select replaceRegexpOne(body, '${from}', '${to}'), version, 0 from ${database}.state final`,
    );
  await sql(`truncate table ${database}.advisor_calls`);
  await sql(`alter table ${database}.timelines update known = 0 where true settings mutations_sync = 1`);
  await changeState('"deriveVersion":[0-9]+', '"deriveVersion":0');
  await sql(`optimize table ${database}.state final`);
  expect(await stateOf(await onClickHouse(path))).toEqual(expected);

  await changeState('"format":[0-9]+', '"format":999');
  await sql(`optimize table ${database}.state final`);
  await expect(onClickHouse(path)).rejects.toThrow("written by a newer Advisor Ledger");
});

test("a database that is gone is never shown as no spend, and a backup brings it back", async () => {
  const box = sandbox({ spawns: true });
  const env = { ADVISOR_LEDGER_CLICKHOUSE_URL: clickHouse.url.href };
  await box.run(["import", box.write("log.jsonl", jsonLines(LATER))], env);
  const { clickhouse_database: database } = JSON.parse(
    (await box.run(["backup", "settings.db", "--json"], env)).stdout,
  );
  await sql(`backup database ${database} to File('${database}')`);
  await sql(`drop database ${database} sync`);
  expect(await box.run(["report"], env)).toMatchObject({ status: 1, stderr: expect.stringContaining("does not have") });
  await sql(`restore database ${database} from File('${database}')`);
  await box.run(["import", box.write("more.jsonl", EARLIER)], env);
  expect(JSON.parse((await box.run(["report", "--json"], env)).stdout).total).toMatchObject({
    responses: 6,
    cost_usd: "0.486",
  });
});

test("a database whose tables are there but still empty, as during a restore, is away and not without spend", async () => {
  const ledger = await prepared(await onClickHouse());
  await sql(`truncate table ${ledger.usageDatabase}.state`);
  await expect(ledger.total()).rejects.toMatchObject({ cause: { ledgerCode: "unavailable" } });
});
