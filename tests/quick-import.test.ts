// Each short cut of an import must give what the long way does.
import fc from "fast-check";
import { expect, test } from "vitest";
import { TranscriptSkimmer } from "@/lib/ingest/framing/transcript-skimmer";
import { bodyOf, recordIn } from "@/lib/usage/record-body";
import { openTestLedger } from "./support/ledger";
import { advised, counts, jsonLines, message, record, SECRET, transcriptLine } from "./support/logs";
import { holds } from "./support/properties";
import { sandbox } from "./support/sandbox";

const tailOf = (sessionId, cwd) => ({ cwd, sessionId, version: "2.1.200", gitBranch: "main" });
const user = { type: "user", message: { role: "user", content: SECRET } };
const stamp = { uuid: "u-1", timestamp: "2026-11-02T10:00:00.000Z" };

const linesWithoutUsage = (sessionId, cwd) => [
  { parentUuid: null, ...user, ...stamp, ...tailOf(sessionId, cwd) },
  { parentUuid: null, ...tailOf(sessionId, cwd), ...user, ...stamp },
  { parentUuid: null, attachment: { content: SECRET }, type: "attachment", ...stamp, ...tailOf(sessionId, cwd) },
  { parentUuid: null, type: "system", subtype: "turn_duration", ...stamp, ...tailOf(sessionId, cwd) },
  { type: "file-history-snapshot", messageId: "m", snapshot: { trackedFileBackups: {} }, isSnapshotUpdate: true },
  { type: "last-prompt", lastPrompt: `"${SECRET}"\\`, leafUuid: "u-1", sessionId },
  { type: "pr-link", sessionId, prNumber: 7 },
];

test("the skimmer passes over each usual line that has no usage", () => {
  const skimmer = new TranscriptSkimmer(() => true);
  for (const line of linesWithoutUsage("s1", "/a/shop"))
    expect([line, skimmer.skim(Buffer.from(JSON.stringify(line)))]).toEqual([line, "other"]);
});

test("passing over lines keeps each session's project, its compactions and the numbers of torn lines", () => {
  const value = fc
    .tuple(fc.constantFrom("s1", "s2"), fc.constantFrom("/a/shop", "/a/web"), fc.nat(3))
    .chain(([sessionId, cwd, id]) =>
      fc.oneof(
        fc.constantFrom(...linesWithoutUsage(sessionId, cwd), {
          parentUuid: null,
          type: "system",
          subtype: "compact_boundary",
          ...stamp,
          ...tailOf(sessionId, cwd),
        }),
        fc.constant(transcriptLine(message(`${sessionId}_${id}`, counts(50_000)), id - 2, tailOf(sessionId, cwd))),
      ),
    );
  const line = fc
    .tuple(value, fc.integer({ min: 5, max: 250 }), fc.nat(3))
    .map(([one, tear, luck]) => (luck === 1 ? JSON.stringify(one).slice(0, tear) : jsonLines([one])));
  async function outcomeOf(log) {
    const ledger = await openTestLedger();
    const summary = await ledger.add(log);
    return [summary, await ledger.ask("spend", { by: "conversation,project" }), await ledger.ask("conversations")];
  }
  return holds(200, fc.array(line, { minLength: 1, maxLength: 14, size: "max" }), async (lines) => {
    const text = lines.join("");
    // The skimmer knows no line that starts with a space.
    expect(await outcomeOf(text)).toEqual(await outcomeOf(text.replace(/^\{/gm, " {")));
  });
});

test("a stored body keeps its form, and gives back every field", () => {
  const pass = { type: "message", input: 1, cache_read: 2, write_5m: 3, write_1h: 4, output: 5, searches: 6 };
  const usage = { itemised: true, iterations: [pass, { ...pass, type: "advisor_message", model: "advisor" }] };
  const full = {
    kind: "response",
    id: "msg_a",
    reader: 2,
    source: "claude_code",
    time: 1_790_000_000_000,
    request_id: "req_a",
    model: "executor",
    conversation: "s1",
    thread: "x",
    project: "shop",
    branch: "main",
    effort: "high",
    stop_reason: null,
    advisor_model: "opus",
    advisor_options: { max_uses: 1 },
    tags: { team: "search" },
    usage,
    repeat: 0,
  };
  expect(bodyOf(full)).toBe(
    '[0,"msg_a",2,1,1790000000000,"req_a","executor","s1","x","shop","main","high",null,"opus",{"max_uses":1},{"team":"search"},1,0,[[0,0,1,2,3,4,5,6],["advisor_message","advisor",1,2,3,4,5,6]],{"repeat":0}]',
  );
  for (const one of [
    full,
    { ...full, usage: { ...usage, summed: true } },
    { kind: "run", id: "r", run: { totals: [] } },
  ])
    expect(recordIn(bodyOf(one))).toEqual(one);
});

test("a response counts once among the known, whichever of its copies an import holds", async () => {
  const ledger = await openTestLedger();
  await ledger.add([record(message("a")), record(message("b"))]);
  const later = [record(message("a"), 1), record(message("a"), 2, { user_id: "u" }), record(message("b"))];
  expect(await ledger.add(later)).toMatchObject({ responses_new: 0, responses_known: 2, runs: 0 });
});

test("files large enough for reader threads keep their totals, lines and bookmarks", async () => {
  const box = sandbox();
  const padding = "x".repeat(1000);
  const log = (name, length) =>
    jsonLines(Array.from({ length }, (_, index) => record(advised(`${name}${index}`), index, { padding })));
  box.write("logs/a.jsonl", `${log("a", 9000)}{"usage": torn\n${log("b", 5000)}`);
  box.write("logs/c.jsonl", log("c", 10));
  const answerTo = async (...args) => JSON.parse((await box.run([...args, "--json"])).stdout);
  const rejected = [{ file: "logs/a.jsonl", line: 9001 }];
  expect(await answerTo("import", "logs")).toMatchObject({ responses_new: 14_010, files_read: 2, rejected });
  expect(await answerTo("import", "logs")).toMatchObject({ responses_new: 0, responses_known: 14_010, rejected });
  expect((await answerTo("report")).total).toMatchObject({ responses: 14_010, cost_usd: "1134.81" });
});
