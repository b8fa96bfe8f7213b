import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { counts, message } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { arm, logsOf, outcomes, scoresOf } from "./support/scores";

const checking = (limit, ...more) => ["check", "new", "--baseline", "old", "--max-increase", limit, ...more];

test("a rise of exactly the limit passes, any more fails, and nothing is left behind", async () => {
  const box = sandbox();
  const scratch = join(box.folder, "scratch");
  mkdirSync(scratch);
  box.write("old/log.jsonl", [message(1, counts(100_000))]);
  box.write("new/log.jsonl", [message(1, counts(110_000))]);
  const within = await box.run(checking("10%"), { TMPDIR: scratch });
  expect(within.status).toBe(0);
  expect(within.stdout).toContain("Cost per conversation rose by 10%, within the limit of 10%.");
  expect(within.stdout).toContain("| **Cost per conversation** | $0.2000 | $0.2200 |");
  const past = await box.run(checking("9.9999"));
  expect([past.status, past.stdout]).toEqual([1, expect.stringContaining("Cost check failed")]);
  expect([existsSync(box.data), readdirSync(scratch)]).toEqual([false, []]);
  expect(await box.run(checking("a lot"))).toMatchObject({ status: 2, stderr: expect.stringContaining("number") });
});

test.each([
  ["new", "", /new logs hold no response/],
  ["old", "", /baseline's logs hold no response/],
  ["new", [message(1), message(2, counts(1), { model: "claude-unheard-of-9" })], /1 unpriced response/],
  ["new", `${JSON.stringify(message(1))}\n{"usage": torn\n{}\n`, /1 line that could not be read/],
])("logs whose cost is not known fail (%#)", async (side, log, reason) => {
  const box = sandbox();
  for (const name of ["old", "new"]) box.write(`${name}/log.jsonl`, name === side ? log : [message(1)]);
  const { status, stdout } = await box.run(checking("1000"));
  expect([status, stdout]).toEqual([1, expect.stringMatching(reason)]);
});

test.each([
  ["dearer conversations that succeed more", 20, 40, 1900, 0, /Cost per success fell/],
  ["cheaper conversations that succeed less", 20, 16, 900, 1, /Cost per success rose by 21.14%, past/],
  ["a clear fall, however cheap", 40, 33, 1, 1, /Success fell by 18 points/],
  ["no success", 2, 0, 1, 1, /No task succeeded/],
])("with scores: %s", async (_, before, after, output, status, said) => {
  const box = sandbox();
  // Both runs use the same ids, as two runs of one suite do.
  const sides = {
    old: arm("task", outcomes(before, 40), { tool: {}, paired: true }),
    new: arm("task", outcomes(after, 40), { tool: {}, paired: true, output }),
  };
  for (const [name, side] of Object.entries(sides)) {
    box.write(`${name}/log.jsonl`, logsOf(side));
    box.write(`${name}.jsonl`, scoresOf(side));
  }
  const result = await box.run(checking("10", "--scores", "new.jsonl", "--baseline-scores", "old.jsonl"));
  expect([result.status, result.stdout]).toEqual([status, expect.stringMatching(said)]);
});

test("scores that match nothing fail, and several names must be chosen from", async () => {
  const box = sandbox();
  box.write("old/log.jsonl", logsOf(arm("old", [1])));
  box.write("new/log.jsonl", logsOf(arm("new", [1])));
  box.write("scores.csv", "conversation_id,passed,name\nold-0,true,tests\nnew-0,true,tests\nold-0,true,thumbs\n");
  const run = (...more) => box.run(checking("10", "--scores", "scores.csv", ...more));
  expect(await run()).toMatchObject({ status: 2, stderr: expect.stringContaining("--name: tests, thumbs") });
  expect(await run("--name", "tests")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Cost check passed"),
  });
  expect(await run("--name", "thumbs")).toMatchObject({ status: 1, stdout: expect.stringContaining("match no score") });
});
