import { expect, test } from "vitest";
import { MIGRATIONS } from "@/db/clickhouse/schema";
import { sql } from "../support/clickhouse";

test("a cluster's tables are replicated, sharded by group, and in SQL that ClickHouse reads", async () => {
  const statements = [];
  for (const statement of MIGRATIONS.flatMap((migration) => migration("main")))
    statements.push(await sql(`select formatQuerySingleLine($sql$${statement}$sql$) FORMAT TSVRaw`));
  const making = (table) =>
    statements.find((text) => text.startsWith(`CREATE TABLE IF NOT EXISTS ${table} ON CLUSTER main`));
  for (const table of ["copies", "conversations", "calls"]) {
    expect(making(`${table}_local`)).toContain(
      "ReplicatedReplacingMergeTree('/clickhouse/tables/{uuid}/{shard}', '{replica}', version, deleted)",
    );
    expect(making(table)).toContain(`Distributed('main', currentDatabase(), ${table}_local, intHash64(group_id))`);
  }
  expect(making("totals")).toContain("totals_local, toUInt8(0))");
});
