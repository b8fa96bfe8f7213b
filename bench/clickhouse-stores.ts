import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type ClickHouseAddress, clickHouseAddress } from "@/db/clickhouse/address";
import { Server } from "@/db/clickhouse/server";
import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { openStoresAt } from "@/db/open";
import { ledgerOn } from "@/lib/query/ledger";
import { figure, keptFolder } from "./measure";
import { importInto, retagged, syntheticLogs } from "./stores";
import { DAYS } from "./transcripts";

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

/** A little over the 60 days of the logs, in quarter hours, and a whole number of the widest buckets. */
const PERIOD = Math.ceil((DAYS * 96) / BUCKET_WIDTHS[0]) * BUCKET_WIDTHS[0];

/**
 * Ten times the conversations, on the same days or on ten periods in a row. Their copies are left out, since no report
 * reads them. So are the lists of calls and conversations for the earlier periods.
 */
export const timesTen = (source: string, when: "same-days" | "earlier") =>
  keptFolder(`${basename(source)}-times-ten-${when}`, async (folder) => {
    const [from, to] = [await ledgerIn(source), await ledgerIn(folder)];
    const copy = (table: string, changes?: string, how = "") =>
      to.server.command(
        `insert into ${table} select * ${changes ? `replace (${changes})` : ""} from (select * from ${from.usageDatabase}.${table} ${how}) settings insert_deduplicate = 0`,
      );
    const [lastId = 0] = await from.server.column<number>(
      "select max(JSONExtractUInt(body, 'ledger', 'lastId')) from state",
    );
    for (const table of ["kinds", "imports", "passes"]) await copy(table);
    for (let turn = 0; turn < 10; turn++) {
      const [offset, back] = [turn * lastId, when === "earlier" ? turn * PERIOD : 0];
      const moved = `group_id + ${offset} as group_id`;
      const renamed = `concat(conversation, '-${turn}') as conversation`;
      await copy(
        "usage_rows",
        `${moved}, conversation_id + ${offset} as conversation_id, ${renamed}, slot - ${back} as slot`,
        "final",
      );
      await copy("totals", `bucket - ${back} as bucket`, "where bucket > 0");
      if (back) continue;
      await copy("timelines", `${moved}, id + ${offset} as id, concat(name, '-${turn}') as name`, "final");
      await copy(
        "advisor_calls",
        `${moved}, minus_conversation - ${offset} as minus_conversation, ${renamed}`,
        "final",
      );
      await copy("links", `${moved}, bitShiftRight(cityHash64(key, ${turn}), 11) as key`);
    }
    await to.server.command("truncate table state");
    await copy("state", `replaceOne(body, '"lastId":${lastId}', '"lastId":${10 * lastId}') as body`, "final");
    await copy("totals", undefined, "where bucket = 0");
    await to.server.command("optimize table usage_rows final");
    for (const { server, close } of [from, to]) await server.close().then(close);
    // The state is now another folder's, which this one would take for a second copy of itself.
    rmSync(join(folder, "ledger.db-clickhouse-journal-last"), { force: true });
  });
