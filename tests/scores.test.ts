import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readScore } from "@/lib/ingest/scores/score";
import { advisorLedger } from "@/sdk";
import { clickHouse } from "./support/clickhouse";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { SECRET, times } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { addScores, arm, logsOf, outcomes, scoresOf } from "./support/scores";
import { tokensIn } from "./support/tokens";

const LOGS = logsOf(arm("a", [1, 1, 1]));
const EVERYTHING = { ranges: [], isAllTime: true, where: [], teamRules: [] };

async function valuesIn(ledger, name = "success") {
  const values = {};
  for await (const one of ledger.usage.scanScores(EVERYTHING, name)) values[one.name] = one.score.value;
  return values;
}

const CLEAN = "conversation_id,passed,score\na-0,true,\na-1,false,\na-2,,0.25\n";

test.each([
  ["as written", CLEAN],
  ["with a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with CR alone", `Run 7\r${CLEAN.replaceAll("\n", "\r")}`],
  ["in UTF-16 with tabs", Buffer.from(`\uFEFF${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
  ["in German", "sep=;\nconversation_id;passed;score\na-0;WAHR;\na-1;FALSCH;\na-2;;0,25\n"],
  [
    "under a title, with blank rows and a total",
    'Run 7,,\n"a ""note""",,\n,,\nConversation ID,Passed,Score,\n"a-0",TRUE,,\n,,,\n a-1 ,FALSE\na-2,,25%\nTotal,1,0.25',
  ],
  ["joined from two", "conversation_id,passed\na-0,1\na-1,0\nscore,conversation_id\n2.5E-01,a-2\n"],
  [
    "as a JSON list",
    JSON.stringify(
      [
        { conversation_id: "a-0", passed: true },
        { conversation_id: "a-1", passed: "no" },
        { conversation_id: "a-2", score: 0.25, passed: null },
      ],
      null,
      2,
    ),
  ],
])("a file %s gives the same scores, however it is cut", async (_, file) => {
  for (const chunkSize of [3, 65_536]) {
    const ledger = await ledgerWith(LOGS);
    expect(await addScores(ledger, file, chunkSize)).toMatchObject({ scores_stored: 3, rejected: [] });
    expect(await valuesIn(ledger)).toEqual({ "a-0": 1, "a-1": 0, "a-2": 0.25 });
  }
});

test("a numbered task is the same however a spreadsheet writes it, and a missing one is none", () => {
  const taskOf = (task) => readScore({ conversation_id: "c", passed: true, task }).task;
  expect(new Set([12, "12", "12.0", "12,00", "1.20E+01", "１２"].map(taskOf)).size).toBe(1);
  expect(taskOf("1.10")).not.toBe(taskOf("1.1"));
  expect(["NaN", "#N/A", "#DIV/0!", ""].map(taskOf)).toEqual([null, null, null, null]);
});

test("bad rows are named by line and cause without being quoted, and the rest are stored", async () => {
  const ledger = await ledgerWith(LOGS);
  const rows = [
    "Title",
    "conversation_id,passed,score",
    "a-0,true,",
    `a-1,${SECRET},`,
    "a-1,,85",
    "a-1,,",
    ",true,",
    "a-1,,0,5",
    "1.23457E+15,true,",
    "a-1,true,0.5",
    "later,true,",
    '"a-2,true,',
    "a-1,true,",
  ];
  const summary = await addScores(ledger, rows.join("\r\n"));
  expect(summary.rejected.map(({ line, reason }) => `${line} ${reason}`)).toEqual(
    [
      /^4 passed is neither/,
      /^5 score is not a number from 0 to 1/,
      /^6 .*neither passed nor score/,
      /^7 .*no conversation_id/,
      /^8 .*more cells/,
      /^9 A spreadsheet has rounded/,
      /^10 .*disagree/,
      /^12 A quote is never closed/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(JSON.stringify(summary)).not.toContain(SECRET);
  expect(summary).toMatchObject({ scores_stored: 2, scores_unmatched: 1 });
  const json = await addScores(ledger, '{"conversation_id":"a-1","score":1}\nwords\n{"conversation_id":"a-2","sco');
  expect([json.scores_stored, json.rejected.map(({ line }) => line)]).toEqual([1, [2, 3]]);
});

test.each([
  ["", /Scores are CSV or JSON Lines/],
  ["conversation_id,result\na-0,true\n", /passed or score/],
  ["conversation_id,score,score\na-0,1,0\n", /score twice/],
  ["PK\x03\x04workbook", /workbook/],
])("a file that holds no scores says why (%#)", async (file, reason) => {
  const { scores_stored, rejected } = await addScores(await openTestLedger(), file);
  expect([scores_stored, rejected.length, rejected[0].reason]).toEqual([0, 1, expect.stringMatching(reason)]);
});

test("a score may come first, a later one replaces it, and removing that import brings it back", async () => {
  const ledger = await openTestLedger();
  const first = await addScores(ledger, "conversation_id,passed,name\na-0,false,\na-0,true,thumbs up\n");
  expect(first).toMatchObject({ scores_stored: 2, scores_unmatched: 2 });
  await ledger.add(LOGS);
  const second = await addScores(ledger, [{ conversation_id: "a-0", passed: true }]);
  expect(second).toMatchObject({ scores_stored: 1, scores_replaced: 1, scores_unmatched: 0 });
  expect(await valuesIn(ledger)).toEqual({ "a-0": 1 });
  const revision = await ledger.usage.revision();
  await ledger.act("deleteImport", { id: second.id });
  expect(await ledger.usage.revision()).not.toBe(revision);
  expect([await valuesIn(ledger), await valuesIn(ledger, "thumbs up")]).toEqual([{ "a-0": 0 }, { "a-0": 1 }]);
  await ledger.act("deleteImport", { id: first.id });
  expect(await ledger.usage.scoreNames(10)).toEqual([]);
});

test("a scan gives every score once and in order of task, across its pages", async () => {
  const conversations = arm("a", outcomes(0, 730));
  const ledger = await ledgerWith(logsOf(conversations));
  const tasks = times(700, (index) => [undefined, "common", `rare-${index % 90}`][index % 3]);
  await addScores(
    ledger,
    tasks.map((task, index) => ({ ...conversations[index].score, task })),
  );
  const seen = [];
  for await (const one of ledger.usage.scanScores(EVERYTHING, "success", "unscored")) seen.push(one);
  const order = seen.slice(0, 700).map(({ score }) => score.task ?? "");
  expect([seen.length, new Set(seen.map(({ name }) => name)).size]).toEqual([730, 730]);
  expect(order).toEqual(order.toSorted());
});

test.skipIf(clickHouse)(
  "an ingest token and the middleware send scores, which a backup keeps without a task's text",
  async () => {
    const box = sandbox();
    const { ingest: token, read: reader } = await tokensIn(box);
    const server = await box.serve();
    const conversations = arm("a", [1, 0, 0]);
    await server.api("/imports", { token, body: logsOf(conversations) });
    const body = scoresOf(conversations);
    expect((await server.api("/scores", { token: reader, body })).status).toBe(403);
    expect(await server.api("/scores", { token, body: "nothing" })).toMatchObject({
      status: 422,
      body: { error: { message: expect.stringContaining("No score was found") } },
    });
    expect((await server.api("/scores", { token, body })).body.scores_stored).toBe(3);
    const success = async () => (await server.api("/success", { token: reader })).body;
    expect((await success()).arms[0].success_rate).toBeCloseTo(1 / 3);

    const drops = [];
    const ledger = advisorLedger({ url: server.url, token, onDrop: (_, reason) => drops.push(reason) });
    ledger.with({ conversationId: "a-1" }, () => ledger.score({ passed: true, task: SECRET }));
    ledger.score({ passed: true });
    expect(await ledger.close()).toEqual({ sent: 1, queued: 0, dropped: 1 });
    expect(drops).toEqual(["a score could not be read: It has no conversation_id."]);
    expect((await success()).arms[0].success_rate).toBeCloseTo(2 / 3);
    expect(await box.json("success")).toEqual(await success());

    await server.api("/scores", {
      token,
      body: [{ conversation_id: "a-2", passed: true, task: SECRET, note: SECRET }],
    });
    await box.run(["backup", "copy.db"]);
    for (const file of readdirSync(box.data)) expect(readFileSync(join(box.data, file)).includes(SECRET)).toBe(false);
    expect(await valuesIn(await openTestLedger(join(box.folder, "copy.db")))).toEqual({ "a-0": 1, "a-1": 1, "a-2": 1 });
  },
);

test("the middleware writes scores beside its log, and their tasks pair with those of a file", async () => {
  const box = sandbox();
  const ledger = advisorLedger({ file: join(box.folder, "usage.jsonl") });
  ledger.score({ conversationId: "a-0", score: 0.5, task: SECRET });
  await ledger.close();
  const written = readFileSync(join(box.folder, "usage.scores.jsonl"), "utf8");
  expect(written).not.toContain(SECRET);
  const stored = await ledgerWith(logsOf(arm("a", [1]), arm("b", [1])));
  await addScores(stored, written);
  await addScores(stored, [{ conversation_id: "b-0", score: 1, task: SECRET }]);
  expect((await stored.ask("success", { by: "tag:arm" })).comparisons).toMatchObject([{ paired_tasks: 1 }]);
});
