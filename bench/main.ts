import { availableParallelism, cpus } from "node:os";
import { Argument, Command } from "commander";
import { againstCcusage, importAtTenTimes } from "./against-ccusage";
import { measureAnomalies } from "./anomalies";
import { clickHouseQueries, importOnBoth } from "./clickhouse";
import { onClickHouse } from "./clickhouse-stores";
import { fleet } from "./fleet";
import { manyValues } from "./many-values";
import { proxy } from "./proxy";
import { queries } from "./queries";
import { repeats } from "./repeats";
import { replays } from "./replays";
import { senders } from "./senders";
import { underLoad } from "./under-load";

const PARTS = {
  ccusage: againstCcusage,
  queries: (runs: number) => queries(runs, 100_000),
  "many-values": manyValues,
  replays,
  repeats,
  load: underLoad,
  proxy,
  senders: () => senders(),
  fleet,
  "clickhouse-senders": () => senders(onClickHouse()),
  anomalies: async () => console.log(measureAnomalies(1001, 50)),
  "clickhouse-import": importOnBoth,
  "clickhouse-queries": clickHouseQueries,
  "large-import": importAtTenTimes,
  "large-queries": (runs: number) => queries(runs, 1_000_000),
};

await new Command("npm run bench --")
  .addArgument(
    new Argument("[part...]", "By default all but the large ones and those on ClickHouse.").choices(Object.keys(PARTS)),
  )
  .option("--folder <folder>", "Your own transcripts, to run against ccusage.")
  .option("--runs <number>", "Runs for each median.", Number, 7)
  .action(async (asked: (keyof typeof PARTS)[], { folder, runs }) => {
    console.log(
      `${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.versions.node}. Medians of ${runs} runs.`,
    );
    const usual = folder
      ? (["ccusage"] as const)
      : (["ccusage", "queries", "many-values", "replays", "repeats", "load", "proxy", "senders", "fleet"] as const);
    for (const part of asked.length ? asked : usual) await PARTS[part](runs, folder);
  })
  .parseAsync();
