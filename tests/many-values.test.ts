import { expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { counts, message, record, times } from "./support/logs";

// Customer n uses n + 1 thousand tokens, at $2 a million. Every tenth response has no customer.
const logOf = (from, count) =>
  times(count, (index) => {
    const id = from + index;
    const tags = { team: `t${id % 3}`, customer: id % 10 ? `c${id}` : undefined };
    return record(message(id, counts(1000 * (id + 1))), id * 7, { tags });
  });
const costOf = (ids) => String(ids.reduce((sum, id) => sum + 2 * (id + 1), 0) / 1000);

test("a tag that comes to have many values leaves the summary, and every figure stays right", async () => {
  const ledger = await ledgerWith(logOf(0, 100));
  const ranked = async () => (await ledger.ask("overview")).rankings.map(({ dimension }) => dimension);
  expect(await ranked()).toEqual(["team", "tag:customer"]);
  const later = await ledger.add(logOf(100, 900));
  expect(await ranked()).toEqual(["team"]);

  const all = times(1000, (id) => id);
  const costUnder = async (filter, more = {}) => (await ledger.total({ filter, ...more })).cost_usd;
  expect(await costUnder("tag:team=t1")).toBe(costOf(all.filter((id) => id % 3 === 1)));
  expect(await costUnder(["tag:customer=c7", "tag:customer=c998"])).toBe(costOf([7, 998]));
  expect(await costUnder(["tag:customer=", "tag:team=t0"])).toBe(costOf(all.filter((id) => id % 30 === 0)));
  expect(await costUnder(["tag:customer=c7", "tag:customer=c998"], { to: "2026-11-03" })).toBe(costOf([7]));
  expect(
    (await ledger.ask("spend", { by: "day,tag:customer" })).rows.filter((row) => row["tag:customer"] === "c998"),
  ).toMatchObject([{ day: "2026-11-07" }]);
  expect((await ledger.ask("conversations", { filter: "tag:customer=c7" })).conversations).toMatchObject([
    { conversation: "msg_7" },
  ]);

  expect(await ledger.ask("ranking", { dimension: "tag:customer", top: 3 })).toMatchObject({
    has_more: true,
    rows: [{ value: null }, { value: "c999", cost_usd: "2" }, { value: "c998" }],
  });
  expect((await ledger.ask("ranking", { dimension: "tag:customer", search: "C98", top: 1 })).rows).toMatchObject([
    { value: "c989" },
  ]);

  await ledger.act("deleteImport", { id: later.id });
  expect(await costUnder("tag:team=t1")).toBe(costOf(all.filter((id) => id < 100 && id % 3 === 1)));
  expect((await ledger.ask("filterValues", { search: "c99" })).dimensions).toEqual([
    { dimension: "tag:customer", values: ["c99"] },
  ]);
});

test("a tag's key and value stay text in SQL", async () => {
  const [key, value] = [`a'"$.b`, "'); drop table copies; --%"];
  const ledger = await ledgerWith([record(message("a"), 0, { tags: { [key]: value } }), message("b")]);
  expect((await ledger.total({ filter: `tag:${key}=${value}` })).responses).toBe(1);
  expect((await ledger.ask("ranking", { dimension: `tag:${key}`, search: "%" })).rows).toMatchObject([{ value }]);
});
