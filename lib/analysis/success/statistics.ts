import binomialCdf from "@stdlib/stats-base-dists-binomial-cdf";
import normalCdf from "@stdlib/stats-base-dists-normal-cdf";
import tCdf from "@stdlib/stats-base-dists-t-cdf";
import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import padjust from "@stdlib/stats-padjust";

// The library's own tests take whole arrays. These take running sums, and leave the distributions to it.

const ALPHA = 0.05;
const POWER = 0.8;
/** A difference of under five points is not worth more tasks to find. */
export const NOTABLE_DIFFERENCE = 0.05;

/** Student's distribution with so many degrees of freedom is the normal one, to seven digits. */
const normalQuantile = (share: number) => tQuantile(share, 1e8);
const Z = 1.959963984540054;

/** Running sums of scores, or of differences between scores. */
export class Sample {
  count = 0;
  mean = 0;
  ones = 0;
  minusOnes = 0;
  /** Every value is a pass or a failure, or the difference of two such. */
  isWhole = true;
  private squares = 0;

  add(value: number) {
    const step = value - this.mean;
    this.mean += step / ++this.count;
    this.squares += step * (value - this.mean);
    if (value === 1) this.ones++;
    else if (value === -1) this.minusOnes++;
    else if (value !== 0) this.isWhole = false;
  }

  /** The mean, without the rounding that a running one gathers where that can be avoided. */
  get rate() {
    return this.isWhole ? (this.ones - this.minusOnes) / this.count : this.mean;
  }

  get variance() {
    const variance = this.count > 1 ? this.squares / (this.count - 1) : 0;
    return variance < 1e-20 ? 0 : variance;
  }
}

export type Interval = [low: number, high: number];

const around = (centre: number, margin: number, least: number): Interval => [
  Math.max(least, centre - margin),
  Math.min(1, centre + margin),
];

function wilson({ count, rate }: Sample): Interval {
  const weight = (Z * Z) / count;
  const margin = Math.sqrt(weight * rate * (1 - rate) + (weight * weight) / 4) / (1 + weight);
  const [low, high] = around((rate + weight / 2) / (1 + weight), margin, 0);
  return [rate === 0 ? 0 : low, rate === 1 ? 1 : high];
}

const studentMargin = ({ count, variance }: Sample) =>
  count < 2 ? Infinity : tQuantile(1 - ALPHA / 2, count - 1) * Math.sqrt(variance / count);

/** The 95% interval of a success rate. */
export const intervalOf = (scores: Sample): Interval =>
  scores.isWhole ? wilson(scores) : around(scores.rate, studentMargin(scores), 0);

/** How one arm's success rate stands against another's. */
export interface Difference {
  test: "two_proportions" | "welch" | "mcnemar" | "paired_t";
  difference: number;
  interval: Interval;
  /** Before any correction. */
  p: number;
  /** The tasks of the smaller arm, or those that both ran. */
  tasks: number;
  /** Of the difference, were there one task an arm. */
  variance: number;
}

/** The interval is Newcombe's. The test divides by N − 1, which keeps a handful of tasks from making a winner. */
function twoProportions(a: Sample, b: Sample) {
  const total = a.count + b.count;
  const pooled = (a.ones + b.ones) / total;
  const error = Math.sqrt((pooled * (1 - pooled) * (1 / a.count + 1 / b.count) * total) / (total - 1));
  const difference = a.rate - b.rate;
  const [[aLow, aHigh], [bLow, bHigh]] = [wilson(a), wilson(b)];
  const spread = ({ ones, count }: Sample) => ((ones + 1) * (count - ones + 1)) / (count + 2) ** 2;
  return {
    test: "two_proportions" as const,
    interval: [
      difference - Math.hypot(a.rate - aLow, bHigh - b.rate),
      difference + Math.hypot(aHigh - a.rate, b.rate - bLow),
    ] as Interval,
    p: difference === 0 ? 1 : 2 * normalCdf(-Math.abs(difference) / error, 0, 1),
    variance: spread(a) + spread(b),
  };
}

/** The chance of a split at least as uneven, were each side as likely. */
const signTest = (wins: number, losses: number) =>
  wins === losses ? 1 : Math.min(1, 2 * binomialCdf(Math.min(wins, losses), wins + losses, 0.5));

/** Scores that never vary give a t test nothing to go by, and so count by their sign alone. */
function tTest(difference: number, error: number, freedom: number, tasks: number) {
  if (tasks < 2) return { interval: [-1, 1] as Interval, p: 1 };
  if (error === 0) {
    // Of so many tasks, up to this share could still go another way.
    const unseen = 1 - ALPHA ** (1 / tasks);
    return { interval: around(difference, unseen, -1), p: Math.abs(difference) < 1e-9 ? 1 : signTest(tasks, 0) };
  }
  return {
    interval: around(difference, tQuantile(1 - ALPHA / 2, freedom) * error, -1),
    p: 2 * tCdf(-Math.abs(difference) / error, freedom),
  };
}

function welch(a: Sample, b: Sample, tasks: number) {
  const [ofA, ofB] = [a.variance / a.count, b.variance / b.count];
  const freedom = (ofA + ofB) ** 2 / (ofA ** 2 / (a.count - 1) + ofB ** 2 / (b.count - 1));
  return {
    test: "welch" as const,
    ...tTest(a.rate - b.rate, Math.sqrt(ofA + ofB), freedom, tasks),
    variance: a.variance + b.variance,
  };
}

export function unpaired(a: Sample, b: Sample): Difference {
  const tasks = Math.min(a.count, b.count);
  return {
    difference: a.rate - b.rate,
    tasks,
    ...(a.isWhole && b.isWhole ? twoProportions(a, b) : welch(a, b, tasks)),
  };
}

/** Takes the difference on each task. For passes and failures the test is exact, and the interval Bonett and Price's. */
export function paired({ count: tasks, rate: difference, isWhole, ones, minusOnes, variance }: Sample): Difference {
  if (!isWhole) {
    const test = tTest(difference, Math.sqrt(variance / tasks), tasks - 1, tasks);
    return { test: "paired_t", difference, tasks, variance, ...test };
  }
  const centre = (ones - minusOnes) / (tasks + 2);
  const spread = (ones + minusOnes + 2) / (tasks + 2) - centre ** 2;
  const interval = around(centre, Z * Math.sqrt(spread / (tasks + 2)), -1);
  return { test: "mcnemar", difference, tasks, variance: spread, interval, p: signTest(ones, minusOnes) };
}

export type Verdict = "better" | "worse" | "cannot_tell";

export interface Judged extends Difference {
  verdict: Verdict;
  /** After Holm's correction. */
  corrected: number;
  /** About how many more tasks an arm would tell. Null where the test has told, or any difference is small. */
  moreTasks: number | null;
}

/** The difference seen, within bounds: a huge one that no test confirms comes from a few tasks, and will shrink. */
export const differenceSought = (seen: number) => Math.min(Math.max(Math.abs(seen), NOTABLE_DIFFERENCE), 0.3);

/** Enough to find the difference sought, four times in five. */
function moreTasksFor({ difference, interval, variance, tasks }: Difference, comparisons: number) {
  if (interval.every((end) => Math.abs(end) < NOTABLE_DIFFERENCE)) return null;
  const errors = normalQuantile(1 - ALPHA / 2 / comparisons) + normalQuantile(POWER);
  // A few graded scores can agree by chance, so their spread counts for no less than that of one stray score.
  const spread = Math.max(variance, 0.5 / (tasks + 1));
  const needed = (errors ** 2 * spread) / differenceSought(difference) ** 2;
  return Number(Math.ceil(Math.max(needed - tasks, tasks / 10, 5)).toPrecision(2));
}

/** Judges all the differences that are shown together, so that many looks give chance no more room than one. */
export function judge<One extends Difference>(differences: One[]): (One & Judged)[] {
  if (differences.length === 0) return [];
  const corrections = padjust(
    differences.map(({ p }) => p),
    "holm",
  );
  return differences.map((one, index) => {
    const corrected = corrections[index] as number;
    if (corrected < ALPHA)
      return { ...one, corrected, verdict: one.difference > 0 ? "better" : "worse", moreTasks: null };
    return { ...one, corrected, verdict: "cannot_tell", moreTasks: moreTasksFor(one, differences.length) };
  });
}

/** The tasks that each arm needs to tell a difference in success, at rates near a half, where it takes the most. */
export function tasksToTell(difference: number, comparisons: number): number {
  const errors = normalQuantile(1 - ALPHA / 2 / comparisons) + normalQuantile(POWER);
  return Math.ceil((errors / difference) ** 2 / 2);
}
