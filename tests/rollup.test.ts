// A store keeps sums for speed, and leaves labels with many values out of them. Neither may show in an answer.
import fc from "fast-check";
import { expect, test } from "vitest";
import { takenBy } from "@/lib/options";
import { REPORTS } from "@/lib/reports";
import { ledgerWith, openTestLedger, testLedgerOn } from "./support/ledger";
import { advised, counts, message, record, times, transcriptLine } from "./support/logs";
import { holds } from "./support/properties";
import { pretendItIs } from "./support/sandbox";

const turn = fc.record({
  day: fc.nat(20),
  person: fc.nat(3),
  project: fc.nat(2),
  customer: fc.option(fc.nat(2)),
  size: fc.integer({ min: 1, max: 90 }),
  kind: fc.constantFrom("plain", "advised", "cut off", "unpriced", "transcript"),
});

function logged({ day, person, project, customer, size, kind }, id) {
  const more = kind === "unpriced" ? { model: "house" } : {};
  const response = ["advised", "cut off"].includes(kind)
    ? advised(id, { prompt: counts(1000 * size), stop: kind === "advised" ? "end_turn" : "max_tokens" })
    : message(id, counts(1000 * size, size), more);
  const [minutes, name] = [day * 1440 + id, `c${person}-${day % 4}`];
  return kind === "transcript"
    ? transcriptLine(response, minutes, { sessionId: `s${name}`, cwd: `/srv/p${project}` })
    : record(response, minutes, {
        conversation_id: name,
        tags: { customer: customer === null ? undefined : `k${customer}` },
      });
}

/** Imports a decoy and removes it. One with many values takes every label out of the sums. */
async function filled(turns, decoyValues) {
  const ledger = await openTestLedger();
  const decoy = times(decoyValues, (n) => {
    const labels = { user: `d${n}`, project: `d${n}`, tags: { customer: `d${n}` } };
    const iterations = [{ type: "message", input: 1, cache_read: 0, write_5m: 0, write_1h: 0, output: 1, searches: 0 }];
    return {
      advisor_ledger: 3,
      reader: 3,
      kind: "response",
      id: `d${n}`,
      model: "claude-opus-5",
      usage: { final: true, iterations },
      ...labels,
    };
  });
  expect((await ledger.add(decoy)).responses_new).toBe(decoyValues);
  for (const person of [0, 1, 2, 3])
    await ledger.add(
      turns.flatMap((one, id) => (one.person === person ? logged(one, id) : [])),
      { defaults: { user: `u${person}` } },
    );
  await ledger.act("deleteImport", { id: 1 });
  await ledger.act("assignTeam", { team: "search", filter: ["user=u0", "user=u1"] });
  await ledger.act("assignTeam", { team: "ads", filter: "project=p1", from: "2026-11-10" });
  await ledger.act("setBudget", { name: "b", monthly_usd: 1, filter: "team=search" });
  return ledger;
}

/** No sum is kept by conversation, so a condition that every conversation meets makes a store add up its rows. */
async function fromRowsAlone(ledger) {
  const everyOne = { dimension: "conversation", values: await ledger.usage.values("conversation") };
  const usage = { ...ledger.usage };
  for (const method of ["sum", "rank", "countConversations"])
    usage[method] = (selection, ...rest) =>
      ledger.usage[method]({ ...selection, where: [...selection.where, everyOne] }, ...rest);
  return testLedgerOn({ ...ledger, usage });
}

const NEEDED = {
  response: { id: "msg_0" },
  ranking: { dimension: "user" },
  otherModels: { advisor: "claude-sonnet-5" },
};
const OF_THE_STORE_ITSELF = ["imports", "importDetails", "conversation"];
const SCOPES = [
  {},
  { from: "2026-11-09", to: "2026-11-15", tz: "Asia/Tokyo", by: "team,tag:customer" },
  { filter: "team=search", by: "project" },
];

test("every report gives the same answer with the rollup and without it", () => {
  pretendItIs(Date.UTC(2026, 10, 24, 12));
  return holds(4, fc.array(turn, { minLength: 30, maxLength: 80 }), async (turns) => {
    const rolledUp = await filled(turns, 1);
    const others = [await filled(turns, 1500), await fromRowsAlone(rolledUp)];
    for (const [name, { options }] of Object.entries(REPORTS)) {
      for (const scope of OF_THE_STORE_ITSELF.includes(name) ? [] : SCOPES) {
        const given = { ...takenBy(options, scope), ...NEEDED[name] };
        if (!options.safeParse(given).success) continue;
        const answerOf = async (ledger) =>
          JSON.parse(
            JSON.stringify(await ledger.ask(name, given), (key, value) => (/cursor$/.test(key) ? undefined : value)),
          );
        const expected = await answerOf(rolledUp);
        for (const other of others) expect(await answerOf(other), `${name} ${JSON.stringify(given)}`).toEqual(expected);
      }
    }
  });
});

test("Compare names the team, however many people work on however many repositories", async () => {
  const ledger = await ledgerWith();
  for (let person = 0; person < 80; person++) {
    const lines = times(28, (n) => {
      const isLater = n >= 14;
      const response = message(`${person}-${n}`, counts(isLater && person < 40 ? 90_000 : 10_000, 100));
      return transcriptLine(response, isLater ? 1440 : 0, { sessionId: `s${person}-${n}`, cwd: `/srv/repo${n % 14}` });
    });
    await ledger.add(lines, { defaults: { user: `u${person}` } });
  }
  for (const [team, first] of [
    ["search", 0],
    ["ads", 40],
  ])
    await ledger.act("assignTeam", { team, filter: times(40, (n) => `user=u${first + n}`) });
  expect((await ledger.ask("drivers", { from: "2026-11-03", to: "2026-11-03" })).verdict).toContain(
    "search's prompts grew",
  );
});

test("a search finds a name in any case, accents too", async () => {
  const ledger = await ledgerWith([record(message(1), 0, { conversation_id: "Émile", tags: { customer: "Émile" } })]);
  expect((await ledger.ask("conversations", { search: "émile" })).conversations).toHaveLength(1);
  expect((await ledger.ask("explore", { by: "tag:customer", search: "éMILE" })).rows).toHaveLength(1);
  expect((await ledger.ask("filterValues", { search: "émile" })).dimensions).toMatchObject([{ values: ["Émile"] }]);
});

test("an option that a report does not have is refused", async () => {
  await expect((await ledgerWith()).ask("conversations", { order: "cost" })).rejects.toThrow(
    '"order" is not an option',
  );
});
