import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { clickHouseAddress } from "@/db/clickhouse/address";
import { openStoresAt } from "@/db/open";

/** Set by `npm run test:clickhouse`, which runs the tests of the store on ClickHouse too. */
export const clickHouse = clickHouseAddress();

export async function sql(query, url = clickHouse.url) {
  const response = await fetch(url, { method: "POST", body: query });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

const cleanUps = [];

/** Stores with a data folder and a database of their own, which last until the file's tests end. */
export async function storesOnClickHouse(path = undefined, address = clickHouse) {
  const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-test-"));
  const stores = await openStoresAt(path ?? join(folder, "ledger.db"), address);
  cleanUps.push(async () => {
    stores.close();
    await sql(`drop database if exists ${stores.usageDatabase} sync`);
    rmSync(folder, { recursive: true });
  });
  return stores;
}

/** Every row in a database's files, those that were replaced too. */
export async function rowsAsText(database) {
  const tables = (await sql(`show tables from ${database}`)).trim().split("\n");
  return (await Promise.all(tables.map((table) => sql(`select * from ${database}.${table} FORMAT TSVRaw`)))).join("");
}

if (clickHouse) {
  afterAll(async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });
}
