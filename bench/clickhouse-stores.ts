import { join } from "node:path";
import { type ClickHouseAddress, clickHouseAddress } from "@/db/clickhouse/address";
import { Server } from "@/db/clickhouse/server";
import { openStoresAt } from "@/db/open";
import { ledgerOn } from "@/lib/query/ledger";
import { figure, keptFolder } from "./measure";
import { importInto, retagged, syntheticLogs } from "./stores";

function address(): ClickHouseAddress {
  const found = clickHouseAddress();
  if (!found) throw new Error("Set ADVISOR_LEDGER_CLICKHOUSE_URL, or run this under scripts/with-clickhouse.js.");
  return found;
}

export const onClickHouse = () => ({ ADVISOR_LEDGER_CLICKHOUSE_URL: address().url.href });

export async function ledgerIn(folder: string) {
  const ledger = await ledgerOn(await openStoresAt(join(folder, "ledger.db"), address()));
  return { ...ledger, folder, server: new Server(address(), ledger.usageDatabase) };
}

/** A kept folder is of no use without its server. */
const keptFor = (name: string) => `clickhouse-${address().url.hostname}-${address().url.port}-${name}`;

/** Six teams and 20,000 customers, through the real importer. */
export const importedStore = (responses: number) =>
  keptFolder(keptFor(`${responses}`), async (folder) => {
    const { peakMb } = await importInto(folder, retagged(syntheticLogs(responses, 1), "customer"), onClickHouse());
    console.log(`The import took ${figure(peakMb)} MB at its peak.`);
  });

/** Ten times the conversations on the same days. Their copies are left out, since no report reads them. */
export const timesTen = (source: string) =>
  keptFolder(keptFor("times-ten"), async (folder) => {
    const [from, to] = [await ledgerIn(source), await ledgerIn(folder)];
    const copy = (table: string, changes?: string, how = "") =>
      to.server.command(
        `insert into ${table} select * ${changes ? `replace (${changes})` : ""} from ${from.usageDatabase}.${table} ${how} settings insert_deduplicate = 0`,
      );
    const [lastId = 0] = await from.server.column<number>("select max(JSONExtractUInt(body, 'lastId')) from state");
    for (const table of ["kinds", "imports", "passes"]) await copy(table);
    for (let turn = 0; turn < 10; turn++) {
      const offset = turn * lastId;
      const moved = `group_id + ${offset} as group_id`;
      await copy("conversations", `${moved}, id + ${offset} as id, concat(name, '-${turn}') as name`, "final");
      await copy(
        "calls",
        `${moved}, minus_conversation - ${offset} as minus_conversation, concat(conversation, '-${turn}') as conversation`,
        "final",
      );
      await copy("links", `${moved}, bitShiftRight(cityHash64(key, ${turn}), 11) as key`);
      await copy("totals", undefined, "where bucket > 0");
    }
    await copy("state", `replaceOne(body, '"lastId":${lastId}', '"lastId":${10 * lastId}') as body`, "final");
    await copy("totals", undefined, "where bucket = 0");
    for (const { server, close } of [from, to]) await server.close().then(close);
  });
