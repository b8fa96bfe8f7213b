import { count } from "@/lib/format";
import { sampleLogs } from "@/lib/sample/logs";
import { inTurn, keptFolder, median, ours, printHeading, printRatio } from "./measure";
import { importInto, RESPONSES_AT_SCALE_ONE, retagged } from "./stores";
import { DAYS, LAST_TIME } from "./transcripts";

const [RESPONSES_A_DAY, SHORT_DAYS] = [5000, 20];

const storeOver = (days: number) =>
  keptFolder(`history-${days}`, (folder) =>
    importInto(
      folder,
      retagged(sampleLogs({ seed: 1, end: LAST_TIME, days, scale: (RESPONSES_A_DAY * DAYS) / RESPONSES_AT_SCALE_ONE })),
    ),
  );

/** Whole processes, so that no answer is kept and the peak is the replay's own. */
export async function replays(runs: number) {
  const [short, long] = [await storeOver(SHORT_DAYS), await storeOver(10 * SHORT_DAYS)];
  printHeading(`${10 * SHORT_DAYS} days of about ${count(RESPONSES_A_DAY)} responses`, `${SHORT_DAYS} days`);
  for (const [command, target] of [
    ["recommend", 1.5],
    ["simulate workload --caching 1h", 1.5],
    ["recommend --from 2000-01-01", 11],
    ["changes", 11],
  ] as const) {
    const peaks = { short: [] as number[], long: [] as number[] };
    const times = await inTurn(runs, {
      short: () => peaks.short.push(ours(short, ...command.split(" ")).peakMb),
      long: () => peaks.long.push(ours(long, ...command.split(" ")).peakMb),
    });
    printRatio(command, times.long, times.short, target);
    printRatio("  its peak memory", median(peaks.long), median(peaks.short), 1.5, "MB");
  }
  printHeading("What fills the context", "a replay of the same period");
  for (const [name, store] of Object.entries({ [`${SHORT_DAYS} days`]: short, [`${10 * SHORT_DAYS} days`]: long })) {
    const times = await inTurn(runs, {
      context: () => ours(store, "context"),
      replay: () => ours(store, "simulate", "caching"),
    });
    printRatio(name, times.context, times.replay, 2);
  }
}
