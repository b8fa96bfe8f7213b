// A store that version 0.2.0 wrote, on SQLite or, under `npm run test:clickhouse`, on ClickHouse.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { clickHouse, sql } from "./support/clickhouse";
import { BREAKDOWN, FORMAT_2_LOGS } from "./support/format-2-logs";
import { openTestLedger } from "./support/ledger";
import { sandbox } from "./support/sandbox";

const fixture = (name) => readFileSync(`tests/fixtures/${name}`);

test("opens whole, takes its logs again without doubling them, and can lose an import", async () => {
  if (clickHouse) for (const statement of String(fixture("clickhouse-1.sql")).trim().split("\n")) await sql(statement);
  const ledger = await openTestLedger(
    sandbox().write("old/ledger.db", fixture(clickHouse ? "clickhouse-1.db" : "format-2.db")),
  );
  const then = JSON.parse(fixture("format-2.json"));
  const rows = async () => (await ledger.ask("spend", { by: BREAKDOWN })).rows;
  expect(await rows()).toMatchObject(then.rows);
  expect((await ledger.ask("advice")).calls).toMatchObject(then.calls);
  expect((await ledger.ask("success")).names).toMatchObject([{ scores: 2, unmatched: 0 }]);
  expect((await ledger.ask("budgets")).budgets).toMatchObject([{ name: "all" }]);
  expect((await ledger.act("showTokens")).tokens).toMatchObject([{ name: "fixture" }]);
  expect((await ledger.ask("response", { id: "msg_3" })).origins).toMatchObject([{ file: "log-2.jsonl", line: 4 }]);

  await ledger.act("deleteImport", { id: 2 });
  expect((await ledger.total({ filter: "team=search" })).responses).toBe(0);
  for (const [user, log] of Object.entries(FORMAT_2_LOGS)) await ledger.add(log, { defaults: { user } });
  expect(await rows()).toMatchObject(then.rows);
});
