import { meanOutputUnder, PUBLISHED } from "@/lib/analysis/replay";
import { Dice } from "./dice";
import type { Habits } from "./teams";

const COMPACTS_AT = 150_000;
const CACHE_LIFE_MS = { "5m": 300_000, "1h": 3_600_000 };
const TRUNCATED_AT_SMALLEST_CAP = 0.1;
const TRUNCATED_AT_OTHER_CAPS = 0.004;
const MS_A_TOKEN = 14;
const PAUSE_SECONDS = [360, 1500] as const;

/** One made-up response, in the API's own shape. */
export interface Exchange {
  time: number;
  waitMs: number;
  thread?: string;
  followsCompaction: boolean;
  response: { id: string; model: string; content: object[]; [field: string]: unknown };
}

function iteration(input: number, read: number, written: number, output: number, ttl = "5m") {
  return {
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    cache_creation: {
      ephemeral_5m_input_tokens: ttl === "5m" ? written : 0,
      ephemeral_1h_input_tokens: ttl === "1h" ? written : 0,
    },
    output_tokens: output,
  };
}

function adviceLength({ options, advice }: Habits, dice: Dice): number {
  const cap = options.max_tokens;
  if (!cap) return dice.between(advice);
  if (dice.chance(cap === PUBLISHED.smallestCap ? TRUNCATED_AT_SMALLEST_CAP : TRUNCATED_AT_OTHER_CAPS)) return cap;
  return dice.between([0.5 * meanOutputUnder(cap), 1.7 * meanOutputUnder(cap)]);
}

/** One thread of a conversation, response by response. */
export function* exchanges(team: Habits, dice: Dice, start: number, thread?: string): Generator<Exchange> {
  const { caching, max_tokens } = team.options;
  const length = dice.between(team.responses);
  let time = start;
  let prompt = dice.between(team.firstPrompt);
  let executorCached = 0;
  let advisorCached = { tokens: 0, at: 0 };
  // Tools have dice of their own, so that a change to them leaves all counts and times as they are.
  const toolDice = new Dice(start % 2 ** 31);
  let hasAdvice = false;
  const executorPass = () => {
    const output = dice.between([120, 1100]);
    const pass = {
      type: "message",
      ...(team.executorCache === "off"
        ? iteration(prompt, 0, 0, output)
        : iteration(4, executorCached, prompt - executorCached, output)),
    };
    executorCached = prompt;
    prompt += pass.output_tokens;
    return pass;
  };

  for (let number = 1; number <= length; number++) {
    const followsCompaction = prompt > (team.compactsAt ?? COMPACTS_AT);
    if (followsCompaction)
      [prompt, executorCached, advisorCached] = [dice.between(team.firstPrompt), 0, { tokens: 0, at: 0 }];
    const isPrefixNew = team.executorCache === "broken" && executorCached > 0;
    if (isPrefixNew) executorCached = 0;
    const passes = [executorPass()];
    const iterations: object[] = [...passes];
    const content: object[] = [];
    let waitMs = 0;
    if (dice.chance(team.consults)) {
      const id = dice.id("srvtoolu");
      const [error_code] =
        Object.entries(team.failures ?? {}).find(([, probability]) => dice.chance(probability)) ?? [];
      const output = adviceLength(team, dice);
      const advice = {
        type: "advisor_redacted_result",
        stop_reason: output === max_tokens ? "max_tokens" : "end_turn",
      };
      content.push(
        { type: "server_tool_use", id, name: "advisor", input: {} },
        {
          type: "advisor_tool_result",
          tool_use_id: id,
          content: error_code ? { type: "advisor_tool_result_error", error_code } : advice,
        },
      );
      if (!error_code) {
        const read = caching && time - advisorCached.at <= CACHE_LIFE_MS[caching] ? advisorCached.tokens : 0;
        const counts = caching ? iteration(0, read, prompt - read, output, caching) : iteration(prompt, 0, 0, output);
        iterations.push({ type: "advisor_message", model: team.advisor, ...counts });
        advisorCached = { tokens: prompt, at: time };
        prompt += Math.min(output, 700);
        waitMs = 2000 + output * MS_A_TOKEN;
      }
      hasAdvice = true;
      passes.push(executorPass());
      iterations.push(passes.at(-1) as object);
    }
    const total = (
      field: "input_tokens" | "cache_read_input_tokens" | "cache_creation_input_tokens" | "output_tokens",
    ) => passes.reduce((sum, pass) => sum + pass[field], 0);
    const usage = {
      ...iteration(
        total("input_tokens"),
        total("cache_read_input_tokens"),
        total("cache_creation_input_tokens"),
        total("output_tokens"),
      ),
      iterations,
    };
    const stop_reason = number === length || dice.chance(0.3) ? "end_turn" : "tool_use";
    const { reads, writes } = team.tools ?? { reads: ["read_file"], writes: [] };
    const mayWrite = writes.length > 0 && (team.writesFirst || hasAdvice || toolDice.chance(0.05));
    const tool = stop_reason === "tool_use" && toolDice.pick(mayWrite && toolDice.chance(0.3) ? writes : reads);
    if (tool) content.push({ type: "tool_use", id: toolDice.id("toolu"), name: tool, input: {} });
    if (tool === team.bloat?.tool) prompt += toolDice.between(team.bloat.tokens);
    yield {
      time,
      waitMs,
      thread,
      followsCompaction,
      response: {
        id: dice.id("msg"),
        type: "message",
        role: "assistant",
        model: team.executor,
        content,
        stop_reason,
        usage,
        ...(isPrefixNew && { diagnostics: { cache_miss_reason: { type: "system_changed" } } }),
      },
    };
    const gapMs = waitMs + 1000 * dice.between(dice.chance(team.pauses) ? PAUSE_SECONDS : team.gapSeconds);
    if (gapMs > CACHE_LIFE_MS["5m"]) executorCached = 0;
    time += gapMs;
    prompt += dice.between(team.growth);
  }
}
