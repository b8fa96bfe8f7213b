import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { intervalOf, judge } from "@/lib/analysis/success/statistics";
import { Trial } from "@/lib/analysis/success/trial";
import { Dice } from "@/lib/sample/dice";

const TRIALS_EACH = 250;
const ATTEMPT = { cost: 1n, calls: 0, answered: 0, truncated: 0, turns: 1, responses: 1, time: null };

const DESIGNS = [false, true].flatMap((isGraded) =>
  [false, true].flatMap((isPaired) =>
    [2, 4].flatMap((arms) =>
      [10, 40, 150].flatMap((tasks) => [0.2, 0.5, 0.85].map((rate) => ({ isGraded, isPaired, arms, tasks, rate }))),
    ),
  ),
);

/** Equal arms. Tasks differ in how hard they are, around the true rate, and a grade is the share of 8 checks passed. */
function runTrial({ isGraded, isPaired, arms, tasks, rate }, dice) {
  const trial = new Trial();
  const drawEase = () => rate + (Math.min(rate, 1 - rate) * dice.between([-1000, 1000])) / 1000;
  const checks = isGraded ? 8 : 1;
  for (let task = 0; task < tasks; task++) {
    const shared = drawEase();
    for (let arm = 0; arm < arms; arm++) {
      const ease = isPaired ? shared : drawEase();
      let passes = 0;
      for (let check = 0; check < checks; check++) passes += Number(dice.chance(ease));
      trial.add(String(arm), null, ATTEMPT, { value: passes / checks, task: isPaired ? String(task) : null });
    }
  }
  const pairs = trial.arms.flatMap((arm, index) => trial.arms.slice(0, index).map((one) => trial.contrast(arm, one)));
  const intervals = trial.arms.map(({ scores }) => intervalOf(scores));
  return {
    hasWinner: judge(pairs).some(({ verdict }) => verdict !== "cannot_tell"),
    covered: intervals.filter(([low, high]) => low <= rate && rate <= high).length / arms,
  };
}

test("equal arms seldom get a winner, and intervals cover the true rate, as the docs say", { timeout: 300_000 }, () => {
  const dice = new Dice(1);
  const results = DESIGNS.map((design) => ({
    ...design,
    trials: Array.from({ length: TRIALS_EACH }, () => runTrial(design, dice)),
  }));
  const docs = readFileSync("CONTRIBUTING.md", "utf8");
  for (const [name, matches] of [
    ["All", () => true],
    ["Pass or fail, different tasks", (one) => !one.isGraded && !one.isPaired],
    ["Pass or fail, the same tasks", (one) => !one.isGraded && one.isPaired],
    ["Grades, different tasks", (one) => one.isGraded && !one.isPaired],
    ["Grades, the same tasks", (one) => one.isGraded && one.isPaired],
  ]) {
    const trials = results.filter(matches).flatMap((one) => one.trials);
    const percentOf = (field) => (100 * trials.reduce((sum, trial) => sum + Number(trial[field]), 0)) / trials.length;
    const [winners, covered] = [percentOf("hasWinner"), percentOf("covered")];
    expect(winners).toBeLessThan(5.5);
    expect(Math.abs(covered - 95)).toBeLessThan(1);
    const row = `| ${name} | ${winners.toFixed(1)}% | ${covered.toFixed(1)}% |`;
    expect.soft(docs.includes(row), row).toBe(true);
  }
});
