import { appendFileSync, readFileSync, statSync, utimesSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, counts, jsonLines, message, sse, streamEvents, times, transcriptLine } from "./support/logs";
import { playRuns } from "./support/runs";
import { sandbox } from "./support/sandbox";
import { storedCopies } from "./support/stored";

// A file is skipped only once its times are a moment old.
beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000 }));
afterEach(() => vi.useRealTimers());

test("a folder's logs are read, and its other files skipped", async () => {
  const { write, folder } = sandbox();
  write("p/s1.jsonl", [transcriptLine(advised("a"))]);
  write("p/s1/subagents/deep/agent.jsonl", [transcriptLine(advised("b"), 1, { agentId: "x" })]);
  write("p/s1/tool-results/output.json", [advised("a tool's data")]);
  write("p/notes.md", "# Notes");
  const ledger = await openTestLedger();
  expect(await ledger.addPaths([folder])).toMatchObject({
    responses_new: 2,
    files_read: 2,
    files_skipped: 1,
    rejected_count: 0,
  });
  expect((await ledger.ask("spend", { by: "project,agent" })).rows).toMatchObject([
    { project: "shop", agent: "main" },
    { agent: "subagent" },
  ]);
});

test("an unchanged file is not read again, but reports the same and outlives the first import", async () => {
  const file = sandbox().write("log", `${jsonLines([advised("a")])}{"usage": torn\n`);
  const ledger = await openTestLedger();
  const first = await ledger.addPaths([file]);
  expect(await ledger.addPaths([file])).toMatchObject({
    responses_new: 0,
    responses_known: 1,
    rejected: first.rejected,
  });
  expect([first.rejected_count, await storedCopies(ledger)]).toEqual([1, 1]);
  await ledger.act("deleteImport", { id: first.id });
  expect((await ledger.total()).cost_usd).toBe("0.081");
});

test("a file is read again after a removal, and one that is skipped still takes the import's options", async () => {
  const file = sandbox().write("log", [advised("a"), advised("b")]);
  const ledger = await openTestLedger();
  await ledger.act("deleteImport", { id: (await ledger.addPaths([file])).id });
  expect((await ledger.addPaths([file])).responses_new).toBe(2);
  const labelled = (team) => ledger.addPaths([file], { tags: { team }, conversation: team });
  const labels = async () => (await ledger.ask("spend", { by: "tag:team,conversation" })).rows;
  expect(await labelled("x")).toMatchObject({ responses_known: 2, responses_changed: 2 });
  expect(await labelled("x")).toMatchObject({ responses_known: 2, responses_changed: 0 });
  await labelled("y");
  const latest = await labelled("x");
  expect(await labels()).toMatchObject([{ "tag:team": "x", conversation: "x" }]);
  await ledger.act("deleteImport", { id: latest.id });
  expect(await labels()).toMatchObject([{ "tag:team": "y", conversation: "y" }]);
  expect(await storedCopies(ledger)).toBe(2);
});

test("in a folder, a file of broken JSON lines is named, and a settings file is not", async () => {
  const { write, folder } = sandbox();
  const broken = write("a.jsonl", '{"a": 1,,}\n{"b": \n');
  write("tsconfig.json", '{\n  // A comment.\n  "strict": true,\n}\n');
  expect(await (await openTestLedger()).addPaths([folder])).toMatchObject({
    files_skipped: 1,
    rejected: [
      { file: broken, line: 1 },
      { file: broken, line: 2 },
    ],
  });
});

test("a growing Agent SDK log, and the same records sent again, are stored once", async () => {
  const file = sandbox().write("log", "");
  const { outputs } = playRuns(times(5, () => ({ how: "resume", sizes: [1, 2] })));
  const [followed, once] = [await openTestLedger(), await ledgerWith(outputs.flat())];
  for (const output of outputs) {
    appendFileSync(file, jsonLines(output));
    await followed.addPaths([file]);
    await followed.add(readFileSync(file));
  }
  expect(await storedCopies(followed)).toBe(await storedCopies(once));
});

test("of a grown file only the end is read, and a rewritten one is read whole", async () => {
  const { write } = sandbox();
  const file = write("log", [message("a", counts(1000))]);
  const ledger = await openTestLedger();
  await ledger.addPaths([file]);
  appendFileSync(file, jsonLines([message("b", counts(1000))]));
  expect(await ledger.addPaths([file])).toMatchObject({ responses_new: 1, responses_known: 1 });
  expect(await storedCopies(ledger)).toBe(2);

  const { atime, mtime } = statSync(file);
  write("log", readFileSync(file, "utf8").replace("msg_a", "msg_c"));
  utimesSync(file, atime, mtime);
  expect((await ledger.addPaths([file])).responses_new).toBe(1);
});

const RESUMED = playRuns([{ sideCall: 1 }, { how: "resume", sideCall: 2 }]);

test.each([
  ["a transcript with running totals", jsonLines(RESUMED.transcripts[0]), String(RESUMED.cost.all / 1e6)],
  ["a stream", sse(streamEvents(advised("a"))), "0.081"],
  ["records without ids", jsonLines([{ model: "claude-opus-5", usage: counts(1000) }]).repeat(3), "0.015"],
  [
    "a transcript",
    jsonLines([transcriptLine(advised("a")), transcriptLine(message("b")), transcriptLine(message("c"))]),
    "0.087",
  ],
])("following %s as it grows gives what one import does", async (_, text, cost) => {
  const file = sandbox().write("log", "");
  const [followed, once] = [await openTestLedger(), await openTestLedger()];
  for (const piece of text.match(/[^\n]{1,90}\n*/g)) {
    appendFileSync(file, piece);
    await followed.addPaths([file]);
  }
  await once.add(text);
  const byDay = (ledger) => ledger.ask("spend", { by: "day,project,role" });
  expect((await followed.total()).cost_usd).toBe(cost);
  expect(await byDay(followed)).toEqual(await byDay(once));
});
