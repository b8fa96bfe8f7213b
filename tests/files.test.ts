import { appendFileSync, readFileSync, statSync, utimesSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { openTestLedger } from "./support/ledger";
import { advised, counts, jsonLines, message, sse, streamEvents, transcriptLine } from "./support/logs";
import { sandbox } from "./support/sandbox";

// A file is skipped only once its times are a moment old.
beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000 }));
afterEach(() => vi.useRealTimers());

const sightingsIn = (ledger) => ledger.store.sqlite.prepare("select count(*) from sightings").pluck().get();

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
  expect([first.rejected_count, sightingsIn(ledger)]).toEqual([1, 1]);
  await ledger.act("deleteImport", { id: first.id });
  expect((await ledger.total()).cost_usd).toBe("0.081");
});

test("a file is read again after new options, a removal or a better reader", async () => {
  const file = sandbox().write("log", [advised("a")]);
  const ledger = await openTestLedger();
  await ledger.act("deleteImport", await ledger.addPaths([file]));
  expect((await ledger.addPaths([file])).responses_new).toBe(1);
  await ledger.addPaths([file], { tags: { team: "x" } });
  expect((await ledger.total({ filter: "tag:team=x" })).responses).toBe(1);
  ledger.store.sqlite.exec("update readings set cache_key = replace(cache_key, 'unbuilt', 'older')");
  await ledger.addPaths([file]);
  expect(sightingsIn(ledger)).toBe(3);
});

test("of a grown file only the end is read, and a rewritten one is read whole", async () => {
  const { write } = sandbox();
  const file = write("log", [message("a", counts(1000))]);
  const ledger = await openTestLedger();
  await ledger.addPaths([file]);
  appendFileSync(file, jsonLines([message("b", counts(1000))]));
  expect(await ledger.addPaths([file])).toMatchObject({ responses_new: 1, responses_known: 1 });
  expect(sightingsIn(ledger)).toBe(2);

  const { atime, mtime } = statSync(file);
  write("log", readFileSync(file, "utf8").replace("msg_a", "msg_c"));
  utimesSync(file, atime, mtime);
  expect((await ledger.addPaths([file])).responses_new).toBe(1);
});

test.each([
  ["a stream", sse(streamEvents(advised("a")))],
  ["records without ids", jsonLines([{ model: "claude-opus-5", usage: counts(1000) }]).repeat(3)],
  [
    "a transcript",
    jsonLines([transcriptLine(advised("a")), transcriptLine(message("b")), transcriptLine(message("c"))]),
  ],
])("following %s as it grows gives what one import does", async (_, text) => {
  const file = sandbox().write("log", "");
  const [followed, once] = [await openTestLedger(), await openTestLedger()];
  for (const piece of text.match(/[^\n]{1,90}\n*/g)) {
    appendFileSync(file, piece);
    await followed.addPaths([file]);
  }
  await once.add(text);
  expect(await followed.total()).toEqual(await once.total());
});
