import { count } from "@/lib/format";
import { inTurn, median, ours, printHeading, printRatio } from "./measure";
import { ledgerOf } from "./queries";

/** Whole processes, so that no answer is kept and the peak is the replay's own. */
export async function replays(runs: number) {
  const [small, large] = [await ledgerOf(100_000), await ledgerOf(1_000_000)];
  const peaks = { small: [] as number[], large: [] as number[] };
  const times = await inTurn(runs, {
    small: () => peaks.small.push(ours(small.folder, "recommend").peakMb),
    large: () => peaks.large.push(ours(large.folder, "recommend").peakMb),
    plain: large.plainGroupBy,
  });
  printHeading(`recommend at ${count(large.responses)} responses`, "against");
  printRatio(`time, against ${count(small.responses)} responses`, times.large, times.small, 11);
  printRatio("peak memory, against the same", median(peaks.large), median(peaks.small), 1.5, "MB");
  printRatio("time, against a plain GROUP BY", times.large, times.plain, 5);
}
