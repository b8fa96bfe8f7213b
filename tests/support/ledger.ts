import { openStoresAt } from "@/db/open";
import { ACTIONS } from "@/lib/admin";
import { ImportRun } from "@/lib/ingest/import-run";
import { parseOptions, refuseUnknown } from "@/lib/options";
import { ledgerOn } from "@/lib/query/ledger";
import { limitedTo } from "@/lib/query/limited";
import { REPORTS } from "@/lib/reports";
import { clickHouse, storesOnClickHouse } from "./clickhouse";
import { jsonLines } from "./logs";

async function* chunksOf(log, size) {
  const bytes = Buffer.from(Array.isArray(log) ? jsonLines(log) : log);
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

const parsed = ({ options }, given) => parseOptions(options, refuseUnknown(options, given));

export const openTestLedger = async (path = undefined) =>
  testLedgerOn(await (clickHouse ? storesOnClickHouse(path) : openStoresAt(path ?? ":memory:")));

export function testLedgerOn(stores) {
  async function importing(defaults, work) {
    const writer = await stores.usage.beginImport({ name: "test", via: "cli", defaults });
    const run = new ImportRun(writer);
    return { id: writer.id, ...(await run.complete(() => work(run))) };
  }
  const ledger = () => ledgerOn(stores);
  const ask = async (name, options = {}, only = undefined) =>
    REPORTS[name].run(await limitedTo(await ledger(), only), parsed(REPORTS[name], options));
  return {
    ...stores,
    ledger,
    ask,
    act(name, options = {}) {
      const checked = parsed(ACTIONS[name], options);
      return ledger().then((opened) => ACTIONS[name].run(opened, checked));
    },
    /** Takes records, text or bytes. */
    add: (log, { defaults = undefined, chunkSize = 65_536 } = {}) =>
      importing(defaults, (run) => run.addStream("log", chunksOf(log, chunkSize))),
    addPaths: (paths, defaults = undefined) => importing(defaults, (run) => run.addPaths(paths)),
    total: async (options = {}) => (await ask("spend", options)).total,
  };
}

export async function ledgerWith(...logs) {
  const ledger = await openTestLedger();
  for (const log of logs) await ledger.add(log);
  return ledger;
}

export const totalOf = async (...logs) => (await ledgerWith(...logs)).total();
