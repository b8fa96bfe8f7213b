// Logs that another program has wrapped, cut or reshaped give the total of the plain ones.
import { expect, test } from "vitest";
import { ledgerWith, totalOf } from "./support/ledger";
import { advised, counts, message, SECRET, transcriptLine } from "./support/logs";
import { playRuns } from "./support/runs";
import { storedText } from "./support/stored";

const TIME = "2026-11-02T10:00:00.000Z";
const LINES = [1, 2].map((id) => JSON.stringify({ response: advised(id), prompt: `${SECRET} é`.repeat(1500) }));
const partsOf = (line) => line.match(/.{1,16000}/g).map((part, index, all) => [part, index === all.length - 1]);

test.each(
  Object.entries({
    "Docker's 16 KB parts": LINES.flatMap(partsOf).flatMap(([part, isLast]) => [
      { log: isLast ? `${part}\n` : part, stream: "stdout", time: TIME },
      { log: "a warning\n", stream: "stderr", time: TIME },
    ]),
    "a Kubernetes node's parts": LINES.flatMap(partsOf)
      .map(([part, isLast]) => `${TIME} stdout ${isLast ? "F" : "P"} ${part}\n`)
      .join(""),
    "an Insights export": JSON.stringify(
      LINES.map((line) => ({ "@timestamp": "2026-11-02 10:00:00.000", "@message": JSON.parse(line) })),
    ),
    "an Insights query": [
      {
        results: LINES.map((value) => [
          { field: "@timestamp", value: "2026-11-02 10:00:00.000" },
          { field: "@message", value },
        ]),
      },
    ],
    "a Loki query": [
      {
        data: {
          resultType: "streams",
          result: [{ stream: { app: "a" }, values: LINES.map((line) => [`${Date.parse(TIME)}000000`, line]) }],
        },
      },
    ],
    "Loki's command line": LINES.map((line) => ({ labels: {}, line, timestamp: TIME })),
  }),
)("%s", async (_, log) => {
  const ledger = await ledgerWith(log);
  expect(await ledger.total({ from: "2026-11-02", to: "2026-11-02" })).toMatchObject({ cost_usd: "0.162", gaps: [] });
  expect(await storedText(ledger)).not.toContain(SECRET);
});

const [RUN] = playRuns([{ consults: true, sideCall: 3 }]).outputs;

test("the Python Agent SDK's messages give what the command's own output gives", async () => {
  const [init, { message: first, session_id }, { type, modelUsage, ...result }] = RUN;
  const asDicts = [
    { subtype: "init", data: init },
    {
      content: [],
      model: first.model,
      usage: first.usage,
      message_id: first.id,
      parent_tool_use_id: null,
      stop_reason: null,
      session_id,
    },
    { ...result, subtype: "success", num_turns: 1, model_usage: modelUsage },
  ];
  expect((await totalOf(asDicts)).cost_usd).toBe((await totalOf(RUN)).cost_usd);
});

test("Cowork's audit log is dated", async () => {
  const audit = RUN.map(({ timestamp, ...line }) => ({ ...line, _audit_timestamp: TIME }));
  expect((await (await ledgerWith(audit)).total({ to: "2026-11-02" })).cost_usd).toBe((await totalOf(RUN)).cost_usd);
});

test("a pi session counts once, though a fork repeats it", async () => {
  const usage = { input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 0 };
  const answer = {
    type: "message",
    id: "e1",
    timestamp: TIME,
    message: { role: "assistant", model: "claude-sonnet-5", stopReason: "stop", usage },
  };
  const session = (id) => [{ type: "session", id, cwd: "/srv/shop" }, answer];
  expect(await totalOf(session("first"), session("fork"))).toMatchObject({ cost_usd: "0.005", responses: 1 });
});

test.each([
  ["/home/corp.example/aduser", "~"],
  ["/home/CORP/aduser/", "~"],
  ["/home/someone/shop", "shop"],
])("a session begun in %s has the project %s", async (cwd, project) => {
  const ledger = await ledgerWith([transcriptLine(message(1), 0, { cwd })]);
  expect((await ledger.ask("spend", { by: "project" })).rows).toMatchObject([{ project }]);
});

test("a bare usage that comes again with another time is marked, and can be corrected", async () => {
  const ledger = await ledgerWith();
  const upload = (day, more) =>
    ledger.add([counts(1000, 100)], { defaults: { model: "claude-sonnet-5", time: Date.UTC(2026, 10, day), ...more } });
  await upload(2);
  expect((await upload(3)).responses_alike).toBe(1);
  expect(await ledger.total()).toMatchObject({ cost_usd: "0.006", may_repeat_usd: "0.003" });
  await upload(3, { corrects_time: true });
  expect((await ledger.ask("spend", { by: "day" })).rows).toMatchObject([{ day: "2026-11-03", cost_usd: "0.003" }]);
});
