import { expect, test } from "vitest";
import { ledgerWith, openTestLedger, totalOf } from "./support/ledger";
import { advised, counts, message, record, sse, streamEvents, times, transcriptLine } from "./support/logs";

const relayed = (input) => message("relay", counts(input));
const withoutId = (usage = counts(1000)) => ({ ...message("", usage), id: undefined });
const DAY = (day) => ({ defaults: { time: Date.UTC(2026, 10, day) } });

test.each([
  ["app logs", [record(relayed(1000), 0), record(relayed(2000), 1), record(relayed(1000), 2)]],
  ["bare responses", [relayed(1000), relayed(2000), relayed(1000)]],
  ["streams", sse([1000, 2000, 1000].flatMap((input) => streamEvents(relayed(input))))],
  [
    "a transcript with two lines for each",
    [1000, 1000, 2000].flatMap((input, at) => [0, 0.05].map((later) => transcriptLine(relayed(input), 5 * at + later))),
  ],
  [
    "a transcript with request ids",
    [1000, 1000, 2000].flatMap((input, at) =>
      [0, 3].map((later) => transcriptLine(relayed(input), later, { requestId: `req_${at}` })),
    ),
  ],
])("responses under a gateway's one id stay apart in %s, and count once", async (_, log) => {
  const ledger = await ledgerWith(log);
  expect(await ledger.add(log)).toMatchObject({ responses_new: 0, responses_known: 3 });
  expect(await ledger.total()).toMatchObject({ responses: 3, cost_usd: "0.008", unfinished_responses: 0 });
});

test("each response under a shared id has a page of its own", async () => {
  const ledger = await ledgerWith(
    [10_000, 20_000].map((input, at) => record(advised("relay", { pass: counts(input), content: [] }), at)),
  );
  const ids = (await ledger.ask("advice")).calls.map((call) => call.response_id);
  const pages = await Promise.all(ids.map((id) => ledger.ask("response", { id })));
  expect(pages.map(({ cost_usd, origins }) => [cost_usd, origins[0].line])).toEqual([
    ["0.155", 2],
    ["0.115", 1],
  ]);
});

test("a copy that lost its iterations is still the same response", async () => {
  const whole = advised("a");
  const opening = counts(whole.usage.iterations[0].input_tokens, 200);
  const copies = [whole, { ...whole, usage: counts(2000, 200) }, { ...whole, usage: opening }];
  for (const copy of copies) expect(await totalOf([whole], [copy])).toMatchObject({ responses: 1, cost_usd: "0.081" });
});

test("a record with no message id is known by its request id", async () => {
  const lines = times(3, (at) => transcriptLine(withoutId(), at, { requestId: "req_a" }));
  expect(await totalOf(lines, [record(message("a", counts(1000)), 0, { request_id: "req_a" })])).toMatchObject({
    responses: 1,
    cost_usd: "0.002",
  });
});

test("equal records with no id are different where their logs say so", async () => {
  const [search, support] = ["search", "support"].map((team) => record(withoutId(), 0, { tags: { team } }));
  expect((await totalOf([search], [support], [support, search])).responses).toBe(2);
});

test("undated records with no id are told apart by --at, and the import says when it could not tell", async () => {
  const log = [withoutId(), withoutId()];
  const ledger = await openTestLedger();
  expect((await ledger.add(log)).notices).toEqual([]);
  expect(await ledger.add(log, DAY(3))).toMatchObject({
    responses_known: 2,
    responses_changed: 2,
    notices: [{ message: expect.stringContaining("--at") }],
  });
  const earlier = await ledger.add(log, DAY(2));
  expect(earlier.responses_new).toBe(2);
  expect((await ledger.ask("spend", { by: "day" })).rows).toMatchObject([
    { day: "2026-11-02", cost_usd: "0.004" },
    { day: "2026-11-03", cost_usd: "0.004" },
  ]);
  await ledger.act("deleteImport", { id: earlier.id });
  expect((await ledger.total()).responses).toBe(2);
});

test("a later import corrects the model and tags that an earlier one gave, and never what the log says", async () => {
  const log = [{ response: { ...message("a", counts(1000)), model: undefined }, tags: { env: "logged" } }];
  const ledger = await openTestLedger();
  await ledger.add(log, { defaults: { model: "claude-haiku-4-5", tags: { team: "a", kept: "yes" } } });
  expect(
    (await ledger.add(log, { defaults: { model: "claude-opus-5", tags: { team: "z", env: "given" } } }))
      .responses_changed,
  ).toBe(1);
  expect(await ledger.ask("response", { id: "msg_a" })).toMatchObject({
    cost_usd: "0.005",
    tags: { team: "z", env: "logged", kept: "yes" },
  });
});
