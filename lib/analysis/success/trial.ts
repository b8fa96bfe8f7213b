import { getOrCreate } from "@/lib/collections";
import { average, divide, type Money } from "@/lib/usage/pricing/money";
import type { Score } from "@/lib/usage/score";
import type { Attempt } from "./attempt";
import { type Difference, paired, Sample, unpaired } from "./statistics";

/** Scores are summed in these units, so that a cost can be divided by their sum without a float. */
const BILLIONTHS = 1_000_000_000;

const COUNTS = ["calls", "answered", "truncated", "turns", "responses"] as const;

/** The sums of one arm's scored conversations. */
export class Arm<About> {
  readonly scores = new Sample();
  readonly counts = { calls: 0, answered: 0, truncated: 0, turns: 0, responses: 0 };
  cost: Money | null = null;
  consulted = 0;
  incomplete = 0;
  unscored = 0;
  /** Different tasks. A conversation that names none is a task of its own. */
  tasks = 0;
  first = Infinity;
  last = -Infinity;
  /** On the tasks that both ran: this arm less each arm that was there before it. */
  readonly leads = new Map<Arm<About>, { scores: Sample; cost: Money }>();
  private successes = 0n;

  constructor(
    readonly about: About,
    readonly number: number,
  ) {}

  add(attempt: Attempt, value: number) {
    this.scores.add(value);
    this.successes += BigInt(Math.round(value * BILLIONTHS));
    if (attempt.cost !== null) this.cost = (this.cost ?? 0n) + attempt.cost;
    if (attempt.calls > 0) this.consulted++;
    if (attempt.isIncomplete) this.incomplete++;
    for (const name of COUNTS) this.counts[name] += attempt[name];
    this.first = Math.min(this.first, attempt.time ?? Infinity);
    this.last = Math.max(this.last, attempt.time ?? -Infinity);
  }

  get costPerTask() {
    return this.cost === null ? null : average(this.cost, this.scores.count);
  }

  /** Failures included. Null where nothing succeeded. */
  get costPerSuccess() {
    return this.cost === null || this.successes === 0n ? null : divide(this.cost * BigInt(BILLIONTHS), this.successes);
  }

  /** The cost per success as a fraction, for a comparison that no rounding may tip. */
  get exactCostPerSuccess(): [Money, bigint] {
    return [(this.cost ?? 0n) * BigInt(BILLIONTHS), this.successes];
  }
}

export interface Contrast<About> extends Difference {
  arm: Arm<About>;
  against: Arm<About>;
  isPaired: boolean;
  /** What a task costs more in `arm`. Null where some cost of either is unknown. */
  extraCost: Money | null;
}

/** Arms and the differences between them. Scores must come in order of task, so that only one task is ever held. */
export class Trial<About> {
  private readonly byKey = new Map<string | null, Arm<About>>();
  private task: string | null = null;
  private readonly onTask = new Map<Arm<About>, { count: number; score: number; cost: Money }>();

  get arms() {
    return [...this.byKey.values()];
  }

  get size() {
    return this.byKey.size;
  }

  find(key: string | null) {
    return this.byKey.get(key);
  }

  add(key: string | null, about: About, attempt: Attempt, { value, task }: Pick<Score, "value" | "task">) {
    const arm = getOrCreate(this.byKey, key, () => new Arm(about, this.byKey.size));
    arm.add(attempt, value);
    if (task !== this.task) this.closeTask();
    this.task = task;
    if (task === null) arm.tasks++;
    else {
      const tries = getOrCreate(this.onTask, arm, () => ({ count: 0, score: 0, cost: 0n }));
      tries.count++;
      tries.score += value;
      tries.cost += attempt.cost ?? 0n;
    }
    return arm;
  }

  /** Compares two arms on the tasks that both ran, if those are at least half of the smaller arm's, and else on all. */
  contrast(arm: Arm<About>, against: Arm<About>): Contrast<About> {
    this.closeTask();
    const sign = arm.number > against.number ? 1 : -1;
    const lead = sign > 0 ? arm.leads.get(against) : against.leads.get(arm);
    const isCostKnown = [arm, against].every(({ cost, incomplete }) => cost !== null && incomplete === 0);
    if (!lead || lead.scores.count * 2 < Math.min(arm.tasks, against.tasks)) {
      const extraCost = isCostKnown ? (arm.costPerTask ?? 0n) - (against.costPerTask ?? 0n) : null;
      return { arm, against, isPaired: false, extraCost, ...unpaired(arm.scores, against.scores) };
    }
    const found = paired(lead.scores);
    const [low, high] = found.interval;
    return {
      arm,
      against,
      isPaired: true,
      extraCost: isCostKnown ? divide(BigInt(sign) * lead.cost, lead.scores.count) : null,
      ...found,
      ...(sign < 0 && { difference: 0 - found.difference, interval: [0 - high, 0 - low] }),
    };
  }

  /** An arm that tried a task several times counts with its mean, since repeats are no new evidence about tasks. */
  private closeTask() {
    for (const [arm, own] of this.onTask) {
      arm.tasks++;
      for (const [other, theirs] of this.onTask) {
        if (other.number >= arm.number) continue;
        const lead = getOrCreate(arm.leads, other, () => ({ scores: new Sample(), cost: 0n }));
        lead.scores.add(own.score / own.count - theirs.score / theirs.count);
        lead.cost += own.cost / BigInt(own.count) - theirs.cost / BigInt(theirs.count);
      }
    }
    this.onTask.clear();
  }
}
