import { expect, test } from "vitest";
import { emptySummary } from "@/lib/ingest/summary";
import { rowsAsText } from "../support/clickhouse";
import { advised, counts, message, record, times } from "../support/logs";
import { comparable, onClickHouse, onSqlite } from "./support";

/** Prepares both stores alike, and resolves to what they agree on. */
async function agreed(work) {
  const [sqlite, clickHouse] = [await work(await onSqlite()), await work(await onClickHouse())];
  expect(comparable(clickHouse)).toEqual(comparable(sqlite));
  return clickHouse;
}

test("a conversation that is dated only in part is found on each of its days", async () => {
  const DAY = 24 * 60;
  const answers = await agreed(async (ledger) => {
    await ledger.add([
      { conversation_id: "mixed", response: message("undated") },
      ...[0, DAY].map((minutes) => record(message(minutes), minutes, { conversation_id: "mixed" })),
    ]);
    const found = [];
    for (const filter of ["day=2026-11-02", "day=2026-11-03", "day="])
      found.push((await ledger.total({ filter, by: "conversation" })).responses);
    return found;
  });
  expect(answers).toEqual([1, 1, 1]);
});

test("Explore sorts years of days with many models, which takes a long query and long parameters", async () => {
  const { rows } = await agreed(async (ledger) => {
    await ledger.add(
      times(700, (id) =>
        record(message(id, counts(1000 + id, 100), id % 7 ? {} : { model: `house-${id}` }), id * 1440),
      ),
    );
    return ledger.ask("explore", { by: "day", sort: "cost", limit: 3 });
  });
  expect(rows).toHaveLength(3);
});

test("a team's rule can begin on a day whose midnight is not a quarter hour", async () => {
  const total = await agreed(async (ledger) => {
    await ledger.add([record(message(1))], { defaults: { user: "u1" } });
    await ledger.act("assignTeam", { team: "early", filter: "user=u1", from: "1971-06-01" });
    return ledger.total({ filter: "team=early", tz: "Africa/Monrovia" });
  });
  expect(total.responses).toBe(1);
});

test("a default is forgotten even where ClickHouse would write it as other JSON than we do", async () => {
  const ledger = await onClickHouse();
  await ledger.add([record(advised(1))], { defaults: { user: "leaver\u2028two" } });
  await ledger.usage.forget({ dimension: "user", value: "leaver\u2028two", spared: [] });
  expect(await rowsAsText(ledger.usageDatabase)).not.toContain("leaver");
});

test("a sender is still listed when a file's name was cut in the middle of a character", async () => {
  const { usage } = await onClickHouse();
  const writer = await usage.beginImport({ name: "app", via: "live" });
  const rejected = [{ file: "😀.jsonl".slice(1), line: 1, reason: "It is not JSON." }];
  await writer.conclude({ ...emptySummary(), rejected, rejected_count: 1 }, "done");
  expect(await usage.senderSpans()).toMatchObject([{ name: "app" }]);
});
