import { statSync } from "node:fs";
import { join } from "node:path";
import { openStoresAt } from "@/db/open";
import { count } from "@/lib/format";
import { parseOptions } from "@/lib/options";
import { type Ledger, ledgerOn } from "@/lib/query/ledger";
import { REPORTS, type ReportName } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { inTurn, printHeading, printRatio, timed } from "./measure";
import { storeOf } from "./stores";

const ZONES = ["UTC", "America/Los_Angeles", "Asia/Kathmandu"];
const PAGE = { limit: 25 };

const PLAIN_GROUP_BY = `select time / 86400000 as day, class_id, sum(input), sum(cache_read), sum(write_5m), sum(write_1h), sum(output)
  from lines group by day, class_id`;

async function ledgerOf(responses: number) {
  const path = join(await storeOf(responses), "ledger.db");
  const store = await openStoresAt(path);
  return { ...(await ledgerOn(store)), bytes: statSync(path).size };
}

/** The reports themselves, with no answer kept from one run to the next. */
function ask(ledger: Ledger, name: ReportName, options: object = {}) {
  const report: Report = REPORTS[name];
  return report.run(ledger, parseOptions(report.options, options));
}

/** The cursor from which one page is left. */
function lastPage({ usage: { connection: store } }: Ledger, list: "advice" | "conversations") {
  const from =
    list === "advice"
      ? "select time, record_id, position from lines where outcome is not null order by 1, 2, 3"
      : "select cost_rank, id from conversations order by 1, 2";
  return {
    ...PAGE,
    cursor: (store.statement(`${from} limit 1 offset ${PAGE.limit}`).raw().get() as number[]).join("_"),
  };
}

export async function queries(runs: number, responses: number) {
  const [small, large] = [await ledgerOf(responses), await ledgerOf(10 * responses)];
  const stored = async (ledger: Ledger) =>
    ((await ask(ledger, "spend")) as { total: { responses: number } }).total.responses;
  const [few, many] = [await stored(small), await stored(large)];
  const million = responses >= 1e6 ? small : large;

  printHeading(`Overview's data at ${count(million === small ? few : many)} responses`, "a plain GROUP BY");
  for (const tz of ZONES) {
    const times = await inTurn(runs, {
      ours: () => ask(million, "overview", { tz }),
      plain: () => million.usage.connection.statement(PLAIN_GROUP_BY).all(),
    });
    printRatio(tz, times.ours, times.plain, 0.1);
  }

  printHeading(
    `${count(many)} responses, ${count(large.bytes / many)} bytes stored for each`,
    `${count(few)} responses`,
  );
  async function atBothSizes(
    work: string,
    name: ReportName,
    optionsFor: (ledger: Ledger) => object,
    target: number,
    rounds = 5 * runs,
  ) {
    const [forSmall, forLarge] = [optionsFor(small), optionsFor(large)];
    const times = await inTurn(rounds, {
      small: () => ask(small, name, forSmall),
      large: () => ask(large, name, forLarge),
    });
    printRatio(work, times.large, times.small, target);
  }
  for (const tz of ZONES) await atBothSizes(`Overview's data, ${tz}`, "overview", () => ({ tz }), 2);
  for (const list of ["advice", "conversations"] as const) {
    await atBothSizes(`${list}, first page`, list, () => PAGE, 2);
    await atBothSizes(`${list}, last page`, list, (ledger) => lastPage(ledger, list), 2);
  }
  if (million === large) {
    const [smallLoad, largeLoad] = [await timed(() => ask(small, "uses")), await timed(() => ask(large, "uses"))];
    printRatio("the first simulation, which loads the calls (one run)", largeLoad, smallLoad, 11);
    for (const name of ["caching", "cap", "uses", "otherModels", "recommendations"] as const)
      await atBothSizes(name, name, () => ({}), 11, runs);
  }
  for (const store of [small, large]) store.close();
}
