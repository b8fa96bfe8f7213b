import { DAY_MS, isoTime } from "@/lib/calendar";
import { toolDefinition } from "@/lib/usage/tool-definition";
import { type Exchange, exchanges } from "./conversation";
import { Dice } from "./dice";
import { type Habits, TEAMS } from "./teams";

export interface SampleShape {
  seed: number;
  /** No log line is later than this. */
  end: number;
  days: number;
  /** Multiplies each team's conversations a day. */
  scale: number;
  teams?: Habits[];
}

const WEEKEND_SHARE = 0.35;
const WORKING_HOURS_MS = [7 * 3_600_000, 19 * 3_600_000] as const;
const NIGHTLY_MS = [2 * 3_600_000, 2.2 * 3_600_000] as const;
const WITH_SUBAGENT = 0.4;
const PASS_MS = 3000;
const AGENT_TYPES = ["Explore", "general-purpose"];
/** A session uses a skill for so many responses, from its fifth on. */
const SKILL_RESPONSES = 8;

function* apiLines(team: Habits, dice: Dice, start: number) {
  const conversation_id = dice.id("conv");
  const tools = team.advisor ? [JSON.parse(toolDefinition({ model: team.advisor, ...team.options }))] : [];
  const tags = { team: team.name, customer: team.customers && `customer-${dice.between([1, team.customers])}` };
  const request = { model: team.executor, tools, output_config: team.efforts && { effort: dice.pick(team.efforts) } };
  for (const { time, waitMs, response } of exchanges(team, dice, start)) {
    yield { timestamp: isoTime(time), duration_ms: waitMs + PASS_MS, conversation_id, tags, request, response };
  }
}

function* transcriptLines(team: Habits, dice: Dice, start: number) {
  const session = {
    sessionId: dice.id("session"),
    cwd: `/synthetic/${team.name}`,
    gitBranch: dice.pick(["main", "main", "next"]),
    effort: dice.pick(team.efforts ?? []),
  };
  const all: Exchange[] = [...exchanges(team, dice, start)];
  if (dice.chance(WITH_SUBAGENT))
    all.push(...exchanges({ ...team, responses: [4, 9] }, dice, dice.pick(all).time + 5000, dice.id("agent")));
  const [skill, agentType] = [dice.pick(team.skills ?? [undefined]), dice.pick(AGENT_TYPES)];
  for (const [number, { time, waitMs, thread, followsCompaction, response }] of all.entries()) {
    const line = {
      ...{ parentUuid: null, ...session, agentId: thread, advisorModel: team.advisor },
      attributionAgent: thread && agentType,
      attributionSkill: !thread && number >= 4 && number < 4 + SKILL_RESPONSES ? skill : undefined,
    };
    if (followsCompaction)
      yield { ...line, type: "system", subtype: "compact_boundary", timestamp: isoTime(time - 1000) };
    const blocks = response.content.length ? response.content : [{ type: "text", text: "" }];
    for (const [index, block] of blocks.entries()) {
      yield {
        ...line,
        type: "assistant",
        timestamp: isoTime(time + Math.min(index, 1) * waitMs),
        message: { ...response, content: [block] },
      };
    }
  }
}

/** Synthetic logs as JSON Lines, a conversation at a time. They are shaped by Anthropic's published figures. */
export function* sampleLogs({ seed, end, days, scale, teams = TEAMS }: SampleShape): Generator<string> {
  const dice = new Dice(seed);
  const lastTime = isoTime(end) as string;
  for (let daysAgo = days - 1; daysAgo >= 0; daysAgo--) {
    const midnight = end - (end % DAY_MS) - daysAgo * DAY_MS;
    const isWeekend = new Date(midnight).getUTCDay() % 6 === 0;
    for (const first of teams) {
      const team: Habits = Object.assign(
        {},
        first,
        ...(first.changes ?? []).filter((change) => daysAgo < change.daysAgo),
      );
      const usual = team.conversationsADay * scale * (isWeekend && !team.isNightly ? WEEKEND_SHARE : 1);
      const today: Habits[] = Array(dice.between([0.75 * usual, 1.25 * usual])).fill(team);
      const { runaway } = team;
      if (runaway?.daysAgo === daysAgo) today.push({ ...team, responses: [runaway.responses, runaway.responses] });
      for (const habits of today) {
        const start = midnight + dice.between(team.isNightly ? NIGHTLY_MS : WORKING_HOURS_MS);
        const lines = [...(team.usesClaudeCode ? transcriptLines : apiLines)(habits, dice, start)];
        if (lines.every((line) => (line.timestamp as string) <= lastTime))
          yield lines.map((line) => `${JSON.stringify(line)}\n`).join("");
      }
    }
  }
}
