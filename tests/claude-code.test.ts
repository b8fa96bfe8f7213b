import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { ledgerWith, totalOf } from "./support/ledger";
import { counts, jsonLines, message, transcriptLine } from "./support/logs";
import { playRuns } from "./support/runs";
import { sandbox } from "./support/sandbox";

const dollarsOf = (micro) => String(micro / 1e6);
const rowsBy = async (by, ...logs) => (await (await ledgerWith(...logs)).ask("spend", { by })).rows;

test("a fork's plain output may repeat its parent's until transcripts show their family", async () => {
  const { outputs, transcripts, cost } = playRuns([
    { format: "json", sizes: [9] },
    { how: "fork", format: "json" },
  ]);
  const parent = playRuns([{ sizes: [9] }]).cost.all;
  expect(await totalOf(outputs[0])).toMatchObject({ cost_usd: dollarsOf(parent), may_repeat_usd: "0" });
  expect(await totalOf(...outputs)).toMatchObject({
    cost_usd: dollarsOf(cost.all + parent),
    may_repeat_usd: dollarsOf(parent),
  });
  expect(await totalOf(...outputs, transcripts[0], transcripts[1])).toMatchObject({
    cost_usd: dollarsOf(cost.all),
    may_repeat_usd: "0",
  });
});

test("a response belongs to the session that an output shows making it, else to the smaller id", async () => {
  const { outputs, transcripts } = playRuns([{ format: "json" }, { how: "fork" }]);
  expect((await rowsBy("conversation", ...transcripts)).map((row) => row.conversation)).toEqual(["s1"]);
  expect((await rowsBy("conversation", ...transcripts, outputs[0])).map((row) => row.conversation).sort()).toEqual([
    "s1",
    "s5",
  ]);
});

test("a call that leaves no response is unattributed, dated by the response before it, whatever follows", async () => {
  const [lines] = playRuns([{ sideCall: 10 }]).transcripts;
  const nextDay = transcriptLine(message("later", counts(500), { model: "claude-haiku-4-5" }), 24 * 60, {
    sessionId: "s5",
  });
  expect(await rowsBy("role,day", [...lines, nextDay])).toContainEqual(
    expect.objectContaining({ role: "unattributed", day: "2026-11-02", cost_usd: "0.001051" }),
  );
});

test("a plain output's own iterations name the advisor", async () => {
  const { outputs, cost } = playRuns([{ format: "json", consults: true }]);
  expect(await totalOf(...outputs)).toMatchObject({
    cost_usd: dollarsOf(cost.all),
    advisor_usd: "0.028505",
    responses: 1,
    undated_responses: 1,
  });
});

test("a plain output's main thread is not taken for its advisor's, or a subagent's on Haiku", async () => {
  const { outputs, cost } = playRuns([{ format: "json", sizes: [1], consults: true, subagent: 30, sideCall: 900 }]);
  expect((await totalOf(...outputs)).cost_usd).toBe(dollarsOf(cost.all));
});

test("a model with no price that only a run's totals show stands beside the total", async () => {
  const [output] = playRuns([{}]).outputs;
  for (const totals of ["modelUsage", "model_usage_since_last_result"])
    output.at(-1)[totals]["claude-opus-5-9"] = { inputTokens: 5 };
  expect(await totalOf(output)).toMatchObject({ responses: 1, unpriced_responses: 1 });
  expect(await totalOf([{ ...output.at(-1), usage: counts(1001, 11) }])).toMatchObject({
    responses: 1,
    unpriced_responses: 1,
    undated_responses: 1,
  });
});

test("a subagent's response in a progress line counts once", async () => {
  const inner = transcriptLine(message("b"), 1, { agentId: "x" });
  const progress = {
    parentUuid: null,
    type: "progress",
    sessionId: "s1",
    data: { agentId: "x", message: { type: "assistant", message: inner.message } },
  };
  for (const logs of [[[progress]], [[progress, progress], [inner]]])
    expect(await rowsBy("agent", ...logs)).toMatchObject([{ agent: "subagent", cost_usd: "0.003" }]);
});

test.each([
  ["/home/someone/shop", "shop"],
  ["/home/someone/shop/.claude/worktrees/otter/web", "shop"],
  ["C:\\Users\\someone\\shop\\.claude\\worktrees\\otter", "shop"],
  ["/Users/someone", "~"],
])("a session that began in %s is in the project %s, wherever it went", async (cwd, project) => {
  const prompt = { parentUuid: null, type: "user", message: { role: "user", content: "" }, cwd, sessionId: "s1" };
  const main = [prompt, transcriptLine(message("a"), 1, { cwd: "/tmp/web" })];
  const subagent = [transcriptLine(message("b"), 0, { cwd: "/tmp/api", agentId: "x" })];
  expect(await rowsBy("project", subagent, main)).toMatchObject([{ project, cost_usd: "0.006" }]);
});

test("no folder's name is stored or served, though the terminal names a file in full", async () => {
  const box = sandbox();
  const log = `${jsonLines([transcriptLine(message("a"), 0, { cwd: "/home/private7/shop" })])}{"usage": torn\n`;
  const file = box.write("private7/-home-private7-shop/s1.jsonl", log);
  box.write("private7/logs.zip", Buffer.from(zipSync({ "private7/s2.jsonl": Buffer.from(log) })));
  for (const path of ["private7", "private7/-home-private7-shop", file])
    expect((await box.run(["import", path])).stderr).toContain("private7/-home-private7-shop/s1.jsonl:2");
  const { api } = await box.serve();
  const form = new FormData();
  form.append("folder", new Blob([log]), "private7/s3.jsonl");
  const answers = [
    await api("/imports?name=-home-private7-shop", { body: form }),
    await api("/imports"),
    await api("/imports/1"),
    await api("/responses/msg_a"),
  ];
  expect(JSON.stringify(answers)).toContain("logs.zip/s2.jsonl");
  expect(JSON.stringify(answers)).not.toContain("private7");
  for (const name of readdirSync(box.data))
    expect(readFileSync(join(box.data, name), "latin1")).not.toContain("private7");
});
