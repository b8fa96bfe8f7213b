import { join } from "node:path";
import { expect, test } from "vitest";
import { MIGRATIONS } from "@/db/clickhouse/schema";
import { openStoresAt } from "@/db/open";
import { clickHouse, sql } from "../support/clickhouse";
import { sandbox } from "../support/sandbox";
import { onClickHouse } from "./support";

test("a cluster's tables are replicated, sharded by group, and in SQL that ClickHouse reads", async () => {
  const statements = [];
  for (const statement of MIGRATIONS.flatMap((migration) => migration("ledger", "main")))
    statements.push(await sql(`select formatQuerySingleLine($sql$${statement}$sql$) FORMAT TSVRaw`));
  const making = (table) =>
    statements.find((text) => text.startsWith(`CREATE TABLE IF NOT EXISTS ledger.${table} ON CLUSTER main`));
  for (const table of ["copies", "usage_rows", "timelines", "advisor_calls"]) {
    expect(making(`${table}_local`)).toContain(
      `ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/ledger/${table}', '{replica}', version, deleted)`,
    );
    expect(making(table)).toContain(
      `AS ledger.${table}_local ENGINE = Distributed('main', 'ledger', '${table}_local', intHash64(group_id))`,
    );
  }
  expect(making("totals")).toContain("'totals_local', toUInt8(0))");
});

test("a database that was made without a cluster is not opened as if it had one", async () => {
  const path = join(sandbox({ spawns: true }).data, "ledger.db");
  await onClickHouse(path);
  await expect(openStoresAt(path, { ...clickHouse, cluster: "main" })).rejects.toThrow("made without a cluster");
});
