import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, counts, jsonLines, message, record, times, transcriptLine } from "./support/logs";
import { holds } from "./support/properties";
import { playRuns } from "./support/runs";
import { pretendItIs, sandbox } from "./support/sandbox";
import { addScores } from "./support/scores";
import { storedText } from "./support/stored";

const DAY = 1440;
const turn = (id, day, conversation_id, more = {}) => record(advised(id), day * DAY, { conversation_id, ...more });
const LOG = [
  turn(1, 0, "old7x", { tags: { customer: "gone7x" } }),
  turn(2, 0, "goes-on"),
  turn(3, 2, "goes-on"),
  turn(4, 2, "new"),
  message("undated"),
];
const namesIn = async (ledger) =>
  (await ledger.ask("spend", { by: "conversation" })).rows.map((row) => row.conversation).sort();

test("whole conversations go with their scores and names, and no later import brings them back", async () => {
  const ledger = await ledgerWith(LOG);
  const scores = ["old7x", "new"].map((conversation_id) => ({ conversation_id, passed: true }));
  await addScores(ledger, scores);
  const figures = { conversations: 1, responses: 1, cost_usd: "0.081" };
  expect(await ledger.act("prune", { before: "2026-11-03", dry_run: true })).toMatchObject(figures);
  expect([(await ledger.total()).responses, (await ledger.ask("contents")).kept_from]).toEqual([5, null]);

  expect(await ledger.act("prune", { before: "2026-11-03" })).toMatchObject(figures);
  expect(await storedText(ledger)).not.toMatch(/old7x|gone7x/);
  await ledger.add([...LOG, turn(5, 0, "also old")]);
  expect(await namesIn(ledger)).toEqual(["goes-on", "msg_undated", "new"]);
  expect((await ledger.total()).responses).toBe(4);
  expect(await storedText(ledger)).not.toMatch(/old7x|gone7x/);
  expect((await ledger.ask("contents")).kept_from).toBe("2026-11-03");
  expect((await ledger.total({ from: "2026-11-01" })).gaps).toContainEqual(
    expect.objectContaining({ kind: "pruned", most_usd: null }),
  );
});

const size = fc.integer({ min: 1, max: 40 });
const run = fc.record({
  format: fc.constantFrom("json", "stream"),
  sizes: fc.array(size, { minLength: 1, maxLength: 3 }),
  consults: fc.boolean(),
  sideCall: fc.oneof(fc.constant(0), size),
});

/** Moves all that happened after some minutes to two days later. */
const withPause = (log, minutes) =>
  log.map((line) => {
    const time = new Date(line.timestamp).getTime();
    return time > Date.UTC(2026, 10, 2, 10, minutes)
      ? { ...line, timestamp: new Date(time + 2 * DAY * 60_000).toISOString() }
      : line;
  });

test("a pruned session that is resumed costs only what is new, though its running totals hold the rest", () =>
  holds(25, run, run, fc.boolean(), async (first, second, hasOutputs) => {
    const before = playRuns([first]);
    const after = playRuns([first, { ...second, how: "resume" }]);
    const ledger = await ledgerWith(...before.transcripts, ...(hasOutputs ? before.outputs : []));
    await ledger.act("prune", { before: "2026-11-03" });
    expect((await ledger.total()).cost_usd).toBe("0");
    for (const log of [...after.transcripts, ...(hasOutputs ? after.outputs : [])])
      await ledger.add(withPause(log, first.sizes.length));
    expect(Math.round((await ledger.total()).cost_usd * 1e6)).toBe(after.cost.all - before.cost.all);
  }));

test("retention is off by default, and once set prunes another day each day", async () => {
  pretendItIs(Date.UTC(2026, 10, 5, 12));
  const ledger = await openTestLedger();
  await ledger.add(LOG);
  await ledger.usage.catchUp();
  expect(await ledger.ask("contents")).toMatchObject({ retention_days: null, kept_from: null });
  await ledger.act("setRetention", { days: 2 });
  expect(await namesIn(ledger)).toEqual(["goes-on", "msg_undated", "new"]);
  pretendItIs(Date.UTC(2026, 10, 7, 0, 1));
  await ledger.usage.catchUp();
  expect(await namesIn(ledger)).toEqual(["msg_undated"]);
  await ledger.act("deleteRetention");
  expect(await ledger.ask("contents")).toMatchObject({ retention_days: null, kept_from: "2026-11-05" });
});

test("the command shows what would go before it asks, and leaves no byte of it", async () => {
  const box = sandbox();
  await box.run(["import", box.write("log", LOG)]);
  expect(await box.run(["prune", "--before", "2026-11-03"])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/1 conversation .*\$0\.08.*--yes/s),
  });
  expect((await box.json("report")).total.responses).toBe(5);
  expect((await box.run(["prune", "--before", "2199-01-01", "--yes"])).stderr).toContain("in the future");
  expect((await box.run(["prune", "--before", "2026-11-03", "--yes"])).status).toBe(0);
  expect(readdirSync(box.data).filter((name) => readFileSync(join(box.data, name)).includes("7x"))).toEqual([]);
});

test("an old response that arrives late is counted as left out, takes nothing with it, and leaves no name", async () => {
  const ledger = await ledgerWith(
    [{ conversation_id: "c", response: message("undated") }],
    [turn(0, 0, "long"), ...times(1100, (id) => turn(`n${id}`, 2, "long"))],
  );
  await ledger.act("prune", { before: "2026-11-03" });
  const summary = await ledger.add([turn(1, 0, "c"), turn(2, 0, "long")], { defaults: { user: "late7x" } });
  expect([summary.responses_pruned, (await ledger.total()).responses]).toEqual([2, 1102]);
  expect((await ledger.ask("importDetails", { id: summary.id })).given).toBeNull();
  expect((await ledger.total({ to: "2026-11-02" })).gaps.map(({ kind }) => kind)).toContain("pruned");
});

test("an old conversation goes, though a gateway gave a new one the same response id", async () => {
  const shared = (size, day, conversation_id) => record(message("same", counts(size)), day * DAY, { conversation_id });
  const ledger = await ledgerWith([shared(1000, 0, "old"), shared(2000, 2, "new")]);
  expect(await ledger.act("prune", { before: "2026-11-03" })).toMatchObject({ conversations: 1 });
  expect(await namesIn(ledger)).toEqual(["new"]);
});

test("a file that grew by no response keeps all its responses through a prune and a removal", async () => {
  const ledger = await openTestLedger();
  const path = sandbox().write("session.jsonl", "");
  for (const line of [transcriptLine(message(1)), { type: "user", sessionId: "s1" }, transcriptLine(message(2), 1)]) {
    appendFileSync(path, jsonLines([line]));
    await ledger.addPaths([path]);
  }
  await ledger.act("prune", { before: "2026-01-01" });
  await ledger.addPaths([path], { user: "u1" });
  for (const id of [1, 2, 3]) await ledger.act("deleteImport", { id });
  expect((await ledger.total({ filter: "user=u1" })).responses).toBe(2);
});
