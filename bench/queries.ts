import { statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { openStoresAt } from "@/db/open";
import { count } from "@/lib/format";
import { parseOptions } from "@/lib/options";
import { type Ledger, ledgerOn } from "@/lib/query/ledger";
import { REPORTS, type ReportName } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { inTurn, printHeading, printRatio } from "./measure";
import { type ExtraTag, storeOf } from "./stores";

const ZONES = ["UTC", "America/Los_Angeles", "Asia/Kathmandu"];
const PAGE = { limit: 25 };

const PLAIN_GROUP_BY = `select time / 86400000 as day, kind_id, sum(input), sum(cache_read), sum(write_5m), sum(write_1h), sum(output)
  from usage_rows group by day, kind_id`;

export async function ledgerOf(responses: number, extraTag?: ExtraTag) {
  const folder = await storeOf(responses, extraTag);
  const path = join(folder, "ledger.db");
  const ledger = await ledgerOn(await openStoresAt(path));
  const sqlite = new Database(path, { readonly: true });
  const { total } = (await ask(ledger, "spend")) as { total: { responses: number } };
  return {
    ...ledger,
    folder,
    sqlite,
    responses: total.responses,
    bytes: statSync(path).size,
    plainGroupBy: () => sqlite.prepare(PLAIN_GROUP_BY).all(),
  };
}

type BenchLedger = Awaited<ReturnType<typeof ledgerOf>>;

export function ask(ledger: Ledger, name: ReportName, options: object = {}) {
  const report: Report = REPORTS[name];
  return report.run(ledger, parseOptions(report.options, options));
}

/** The cursor from which one page is left. */
function lastPage({ sqlite }: BenchLedger, list: "advice" | "conversations") {
  const from =
    list === "advice"
      ? "select time, conversation_id, position from calls order by 1, 2, 3"
      : "select cost_rank, id from conversations order by 1, 2";
  return {
    ...PAGE,
    cursor: (sqlite.prepare(`${from} limit 1 offset ${PAGE.limit}`).raw().get() as number[]).join("_"),
  };
}

export async function queries(runs: number, responses: number) {
  const [small, large] = [await ledgerOf(responses), await ledgerOf(10 * responses)];
  const million = responses >= 1e6 ? small : large;

  printHeading(`Overview's data at ${count(million.responses)} responses`, "a plain GROUP BY");
  for (const tz of ZONES) {
    const times = await inTurn(runs, { ours: () => ask(million, "overview", { tz }), plain: million.plainGroupBy });
    printRatio(tz, times.ours, times.plain, 0.1);
  }

  printHeading(
    `${count(large.responses)} responses, ${count(large.bytes / large.responses)} bytes stored for each`,
    `${count(small.responses)} responses`,
  );
  async function atBothSizes(work: string, name: ReportName, optionsFor: (ledger: BenchLedger) => object) {
    const [forSmall, forLarge] = [optionsFor(small), optionsFor(large)];
    const times = await inTurn(5 * runs, {
      small: () => ask(small, name, forSmall),
      large: () => ask(large, name, forLarge),
    });
    printRatio(work, times.large, times.small, 2);
  }
  for (const tz of ZONES) await atBothSizes(`Overview's data, ${tz}`, "overview", () => ({ tz }));
  for (const list of ["advice", "conversations"] as const) {
    await atBothSizes(`${list}, first page`, list, () => PAGE);
    await atBothSizes(`${list}, last page`, list, (ledger) => lastPage(ledger, list));
  }
}
