import { beforeAll, expect, test, vi } from "vitest";
import { addDays, utcDay } from "@/lib/calendar";
import { takenBy } from "@/lib/options";
import { ORDERS } from "@/lib/query/ranking";
import { selectionOf } from "@/lib/query/selection";
import { REPORTS } from "@/lib/reports";
import { exportChunks } from "@/lib/reports/export";
import { ensureSample } from "@/lib/sample/ensure";
import { advised, counts, message, record, times } from "../support/logs";
import { comparable, onClickHouse, onSqlite } from "./support";

const day = (ago) => addDays(utcDay(Date.now()), -ago);
const AWKWARD = [
  "it's",
  'say "hi"',
  "back\\slash\\n",
  "{p0:String}",
  "'); drop table totals; --",
  "zoë 😀",
  "100%_",
  "\\N",
];

const ledgers = [await onSqlite(), await onClickHouse()];

beforeAll(async () => {
  for (const ledger of ledgers) {
    await ensureSample(await ledger.ledger());
    await ledger.add(
      AWKWARD.map((text, id) => ({
        ...record(advised(`odd${id}`), 0, {
          conversation_id: text,
          tags: { [text.replace(":", "")]: text, odd: text },
        }),
        timestamp: `${day(3)}T10:00:00Z`,
      })),
    );
    await ledger.add([message("undated"), message("unpriced", counts(5), { model: "house" })], {
      defaults: { user: "u1" },
    });
    await ledger.act("assignTeam", { team: "early", filter: "user=u1" });
    await ledger.act("assignTeam", { team: "odd", filter: "tag:odd=it's", from: day(5) });
    await ledger.act("assignTeam", { team: "too late", filter: "tag:odd=it's", from: day(2) });
    await ledger.act("setDiscount", { percent: 15, from: day(20) });
  }
});

async function expectAlike(name, options) {
  // A forecast moves with every millisecond, so both stores are asked at the same one.
  const now = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(now);
  const [sqlite, clickHouse] = await Promise.all(ledgers.map((ledger) => ledger.ask(name, options))).finally(() =>
    clock.mockRestore(),
  );
  expect(comparable(clickHouse), `${name} ${JSON.stringify(options)}`).toEqual(comparable(sqlite));
  return [sqlite, clickHouse];
}

const NEEDED = {
  response: { id: "msg_odd1" },
  conversation: { id: AWKWARD[4] },
  importDetails: { id: 1 },
  budgetPreview: { name: "each", daily_usd: "1", each: "team", on_limit: "stop" },
  ranking: { dimension: "tag:customer" },
  otherModels: { advisor: "claude-sonnet-5" },
};
const SCOPES = [{}, { from: day(9), to: day(2), tz: "Asia/Kathmandu" }, { filter: ["team=support", "team=odd"] }];

test.each(Object.keys(REPORTS))("%s answers as on SQLite", async (name) => {
  const { options } = REPORTS[name];
  const scopes = SCOPES.map((scope) => takenBy(options, scope)).filter(
    (scope) => options.safeParse({ ...NEEDED[name], ...scope }).success,
  );
  expect(scopes).not.toEqual([]);
  for (const scope of scopes) await expectAlike(name, { ...NEEDED[name], ...scope });
});

test.each(ORDERS)("Explore sorts by %s as on SQLite", async (sort) => {
  for (const by of ["team", "tag:customer", "model,week"])
    await expectAlike("explore", { by, sort, from: day(14), to: day(1), limit: 20 });
});

test.each([
  ["advice", {}],
  ["advice", { outcome: "truncated", filter: "team=support" }],
  ["conversations", { sort: "cost" }],
  ["conversations", { sort: "advisor_share", from: day(7) }],
  ["conversations", { sort: "calls", search: "SUPP" }],
  ["conversations", { sort: "flags", filter: "role=advisor" }],
])("pages of %s %o follow one another as on SQLite", async (name, options) => {
  const firsts = await expectAlike(name, { ...options, limit: 7 });
  const seconds = await Promise.all(
    ledgers.map((ledger, index) => ledger.ask(name, { ...options, limit: 7, cursor: firsts[index].next_cursor })),
  );
  expect(comparable(seconds[1])).toEqual(comparable(seconds[0]));
});

test.each(AWKWARD)("%s stays text in a filter, a search and a name", async (text) => {
  const [, { total }] = await expectAlike("spend", { filter: `tag:odd=${text}`, by: "conversation" });
  expect(total.responses).toBe(1);
  const [, { conversations }] = await expectAlike("conversations", { search: text });
  expect(conversations.map(({ conversation }) => conversation)).toContain(text);
});

test("a filter far longer than one of ClickHouse's parameters works", async () => {
  const filter = [...times(1000, (index) => `tag:odd=${"😀".repeat(90)}${index}`), "tag:odd=it's"];
  const ledger = await ledgers[1].ledger();
  const where = filter.map((one) => ({ name: "tag:odd", value: one.slice("tag:odd=".length) }));
  const sums = await ledger.usage.sum(await selectionOf(ledger, { tz: "UTC", filter: where }), ["tag:odd"]);
  expect(new Set(sums.flatMap(({ values }) => values))).toEqual(new Set(["it's"]));
});

test("an export has the same rows", async () => {
  const rowsOf = async (ledger) => {
    let text = "";
    for await (const chunk of exportChunks(ledger.ledger, { from: day(4) })) text += chunk;
    return text.split("\n").sort();
  };
  const [sqlite, clickHouse] = await Promise.all(ledgers.map(rowsOf));
  expect(sqlite.length).toBeGreaterThan(1000);
  expect(clickHouse).toEqual(sqlite);
});
