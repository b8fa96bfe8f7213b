import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { count } from "@/lib/format";
import type { ReportName } from "@/lib/reports";
import { importedStore, ledgerIn, onClickHouse, timesTen } from "./clickhouse-stores";
import { emptyFolder, figure, inTurn, keptFolder, ours, oursWith, printHeading, printRatio, timed } from "./measure";
import { ask } from "./queries";
import { retagged, syntheticLogs } from "./stores";

const PLAIN_GROUP_BY = `select names['tag:customer'] as customer, sum(input), sum(cache_read), sum(write_5m), sum(write_1h), sum(output)
  from usage_rows group by customer order by 6 desc limit 25`;
const LAST_WEEK = { from: "2026-11-24", to: "2026-11-30" };

async function logOf(responses: number, seed: number) {
  const folder = await keptFolder(`log-${responses}-${seed}`, (made) =>
    pipeline(
      Readable.from(retagged(syntheticLogs(responses, seed), "customer")),
      createWriteStream(join(made, "log.jsonl")),
    ),
  );
  return join(folder, "log.jsonl");
}

/** One run of each, since a run is long. */
export async function importOnBoth() {
  const log = await logOf(1e6, 1);
  const sqlite = ours(emptyFolder("import"), "import", log);
  const clickHouse = oursWith(onClickHouse(), emptyFolder("import"), "import", log);
  printHeading(`Importing ${count(sqlite.answer.responses_new)} responses into ClickHouse`, "SQLite");
  printRatio("Time", clickHouse.ms, sqlite.ms, 1);
  console.log(`Peak memory: ${figure(clickHouse.peakMb)} MB, and ${figure(sqlite.peakMb)} MB on SQLite.`);
}

export async function clickHouseQueries(runs: number) {
  const smallFolder = await importedStore(1e6);
  const [small, large] = [await ledgerIn(smallFolder), await ledgerIn(await timesTen(smallFolder, "same-days"))];
  const [few, many] = [small, large].map(({ folder }) =>
    oursWith(onClickHouse(), folder, "report", "--by", "team,day"),
  );
  if (!few || !many) return;
  printHeading(`ClickHouse at ${count(many.answer.total.responses)} responses`, count(few.answer.total.responses));
  for (const tz of ["UTC", "Asia/Kathmandu"]) {
    const times = await inTurn(runs, {
      small: () => ask(small, "overview", { tz }),
      large: () => ask(large, "overview", { tz }),
    });
    printRatio(`Overview's data, ${tz}`, times.large, times.small, 2);
  }
  printRatio("Peak memory of `report`", many.peakMb, few.peakMb, 1.5, "MB");

  const explore = (ledger: typeof small, period = {}) =>
    ask(ledger, "explore", { by: "tag:customer", limit: 25, ...period });
  const whole = await inTurn(runs, { explore: () => explore(large), plain: () => large.server.select(PLAIN_GROUP_BY) });
  printRatio("Explore by customer, against a plain GROUP BY of the same rows", whole.explore, whole.plain, 3);
  const long = await ledgerIn(await timesTen(smallFolder, "earlier"));
  const week = await inTurn(runs, { short: () => explore(small, LAST_WEEK), long: () => explore(long, LAST_WEEK) });
  printRatio("One week of it, with ten times the history behind it", week.long, week.short, 1.5);

  console.log("\nWith no target, one run each:");
  const others: [string, ReportName, object][] = [
    ["25 rows of Advice", "advice", { limit: 25 }],
    ["25 rows of Conversations", "conversations", { limit: 25 }],
    ["Spend of one customer", "spend", { filter: "tag:customer=customer-7" }],
  ];
  for (const [work, name, options] of others) {
    const [ofFew, ofMany] = [
      await timed(() => ask(small, name, options)),
      await timed(() => ask(large, name, options)),
    ];
    console.log(`| ${work} | ${figure(ofMany)} ms | ${figure(ofFew)} ms |`);
  }
  const [bytes = 0] = await small.server.column<number>(
    "select sum(bytes_on_disk) from system.parts where active and database = currentDatabase()",
  );
  console.log(`${figure(bytes / few.answer.total.responses)} bytes are stored for each response.`);

  const more = oursWith(onClickHouse(), large.folder, "import", await logOf(1e5, 2));
  console.log(
    `${count(more.answer.responses_new)} more went into the larger in ${figure(more.ms)} ms and ${figure(more.peakMb)} MB.`,
  );
  await large.usage.retract(more.answer.id);
  for (const { server, close } of [small, large, long]) await server.close().then(close);
}
