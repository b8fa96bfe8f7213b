import { DAY_MS, isoTime } from "@/lib/calendar";
import { ImportRun } from "@/lib/ingest/import-run";
import { importScores } from "@/lib/ingest/scores/import-scores";
import type { Ledger } from "@/lib/query/ledger";
import { selectionOf } from "@/lib/query/selection";
import { toolDefinition } from "@/lib/usage/tool-definition";
import { exchanges } from "./conversation";
import { Dice } from "./dice";
import type { Habits } from "./teams";

interface SampleArm {
  executor: string;
  effort?: string;
  /** The share of tasks that it solves. */
  skill: number;
  isAdvised?: true;
}

const SHARED = {
  advisor: "claude-opus-5-5",
  options: { max_tokens: 2048 },
  conversationsADay: 0,
  growth: [1500, 4000],
  gapSeconds: [4, 25],
  advice: [1000, 2200],
} as const;

/** Each task is run once in every arm. The advisor pays for the first team, and not for the second. */
const EXPERIMENTS: (Omit<Habits, "executor"> & { tasks: number; arms: SampleArm[] })[] = [
  {
    ...SHARED,
    name: "migrations",
    tasks: 110,
    responses: [4, 7],
    consults: 0.27,
    firstPrompt: [9000, 18_000],
    arms: [
      { executor: "claude-sonnet-5-5", effort: "medium", skill: 0.6 },
      { executor: "claude-sonnet-5-5", effort: "medium", skill: 0.85, isAdvised: true },
      { executor: "claude-opus-5-5", effort: "low", skill: 0.72 },
    ],
  },
  {
    ...SHARED,
    name: "triage",
    tasks: 150,
    responses: [2, 3],
    consults: 0.3,
    firstPrompt: [5000, 9000],
    arms: [
      { executor: "claude-haiku-4-5", skill: 0.88 },
      { executor: "claude-haiku-4-5", skill: 0.88, isAdvised: true },
    ],
  },
];

/** The share of attempts that go by luck rather than by how hard the task is. */
const LUCK = 0.06;
/** Each of its conversations has a grade, before and after it changed its cap. */
const GRADED_TEAM = "research";
const GRADES = [0.8, 0.85, 0.82, 0.86, 0.83];

const jsonLine = (value: object) => `${JSON.stringify(value)}\n`;

function experimentLines(end: number, days: number) {
  // Scores have dice of their own, so that a change to the logs leaves the verdicts as they are.
  const [dice, fate] = [new Dice(2), new Dice(3)];
  const [logs, scores]: [string[], string[]] = [[], []];
  for (const { tasks, arms, ...habits } of EXPERIMENTS) {
    for (let task = 0; task < tasks; task++) {
      const midnight = end + 1 - (1 + Math.floor((task * days) / tasks)) * DAY_MS;
      const start = midnight + dice.between([DAY_MS / 3, (2 * DAY_MS) / 3]);
      const hardness = fate.between([0, 999]) / 1000;
      for (const { executor, effort, skill, isAdvised } of arms) {
        const conversation_id = dice.id("conv");
        const tools = isAdvised ? [JSON.parse(toolDefinition({ model: SHARED.advisor, ...habits.options }))] : [];
        const request = { model: executor, tools, output_config: effort && { effort } };
        const team = { ...habits, executor, consults: isAdvised ? habits.consults : 0 };
        for (const { time, response } of exchanges(team, dice, start))
          logs.push(
            jsonLine({ timestamp: isoTime(time), conversation_id, tags: { team: team.name }, request, response }),
          );
        const passed = fate.chance(LUCK) ? fate.chance(skill) : hardness < skill;
        scores.push(jsonLine({ conversation_id, name: "tests passed", passed, task: `${team.name}-${task}` }));
      }
    }
  }
  return { logs, scores };
}

async function* bytesOf(lines: string[]) {
  yield Buffer.from(lines.join(""));
}

/** Adds two scored experiments to the sample, and grades for one of the teams that it has already. */
export async function addExperiment(ledger: Ledger, end: number, days: number) {
  const { logs, scores } = experimentLines(end, days);
  const run = new ImportRun(await ledger.usage.beginImport({ name: "synthetic experiment", via: "sample" }));
  await run.complete(() => run.addStream("synthetic experiment", bytesOf(logs)));
  const graded = await selectionOf(ledger, { tz: "UTC", filter: [{ name: "tag:team", value: GRADED_TEAM }] });
  for await (const { name } of ledger.usage.scan(graded))
    scores.push(
      jsonLine({ conversation_id: name, name: "review grade", score: GRADES[scores.length % GRADES.length] }),
    );
  await importScores(ledger.usage, bytesOf(scores), { name: "synthetic scores", via: "sample" });
}
