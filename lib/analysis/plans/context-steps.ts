// The trade-offs about what fills the prompts.

import {
  compactionsAt,
  costUnder,
  nanodollarsOf,
  PUBLISHED,
  savingOf,
  sumsOf,
  toolsByServer,
} from "@/lib/analysis/replay";
import { count, counted, dollars, percent } from "@/lib/format";
import { LISTED_BY_ID } from "@/lib/usage/pricing/list-prices";
import { divide, type Money, NANODOLLAR, shareOf, usd } from "@/lib/usage/pricing/money";
import { HIDDEN_MCP_TOOL } from "@/lib/usage/tools";
import type { Change, Rule, Subject } from "./step";
import { MIN_REQUESTS } from "./step";

/** Where plans propose to compact. Claude Code's is that of a window of 200,000 tokens. */
export const COMPACT_AT = { api: 100_000, claude_code: 167_000 };

/** About what Claude Code starts with when nothing is added to it. */
const LEAN_START = 20_000;
/** A part of the prompts gets a step from this share of its workload's cost. */
const LEAST_SHARES = { start: 0.1, results: 0.15, resumes: 0.05 };

const onContext = (find: (subject: Subject, isApi: boolean) => ReturnType<Rule["find"]>): Rule => ({
  type: "trade_off",
  sources: ["api", "claude_code"],
  find: (subject) => find(subject, subject.id.owner.source === "api"),
});

/** Some of the prompts' logged cost: its share of the workload, and what is left of it once the free wins are made. */
function weigh({ groups, base }: Subject, cost: Money) {
  const all = sumsOf(groups);
  const [logged, prompts] = [all.cost(), all.promptCost()];
  const left = prompts - (logged - costUnder(groups, base)[0]);
  return { share: shareOf(cost, logged) ?? 0, afterFreeWins: prompts > 0n ? divide(cost * left, prompts) : 0n };
}

const moneyOf = (nanodollars: number) => BigInt(Math.round(nanodollars)) * NANODOLLAR;

export const WINDOW_NOTE = `Claude Code compacts ${count(PUBLISHED.autoCompact.margin)} tokens short of its autoCompactWindow.`;

const compactEarlier = onContext(({ groups, passes, base, id }, isApi) => {
  const compact_at = COMPACT_AT[isApi ? "api" : "claude_code"];
  if (savingOf(groups, { compact_at }, base)[0] <= 0n) return undefined;
  const [fewest = 0, most = 0] = compactionsAt(groups, compact_at);
  const lacksTrigger =
    isApi && (LISTED_BY_ID.get(id.executor ?? "")?.version ?? Infinity) < PUBLISHED.compaction.fromVersion;
  return {
    kind: "compact_earlier",
    report: "context",
    title: `Compact at ${count(compact_at)} tokens`,
    evidence: `Every request pays for its whole prompt again. ${fewest === most ? "" : `${count(fewest)} to `}${counted(most, "more compaction")} would have kept the prompts under that size, and the saving is net of their cost.${isApi ? "" : ` ${WINDOW_NOTE}`}`,
    risk: "The model forgets what the summary leaves out, and may need more turns to find it again.",
    observations: sumsOf(passes).rows,
    settings: { compact_at },
    change: lacksTrigger
      ? {
          where: "In your request loop, since this model has no compaction of its own",
          text: `Once a prompt passes ${count(compact_at)} tokens, ask for a summary, and go on with it in place of the history.`,
        }
      : undefined,
  };
});

const trimStart = onContext((subject, isApi) => {
  const start = subject.origins.list().find(({ origin }) => origin === "start");
  if (!start || start.requests < MIN_REQUESTS) return undefined;
  const [tokens, cost] = [start.tokens / start.additions, nanodollarsOf(start)];
  const beyond = weigh(subject, moneyOf(cost * (1 - LEAN_START / tokens)));
  if (tokens < 2 * LEAN_START || beyond.share < LEAST_SHARES.start) return undefined;
  return {
    kind: "trim_start",
    report: "context",
    title: "Start with a shorter prompt",
    evidence: `Threads start with ${count(tokens)} tokens of system prompt, tool definitions and first message, which every request pays for: ${dollars(usd(moneyOf(cost)))} in all. The saving is that of a start of ${count(LEAN_START)}.`,
    risk: "The logs do not show which part of the start is large, nor whether the model needs it.",
    observations: start.requests,
    saving: [0n, beyond.afterFreeWins],
    change: isApi
      ? {
          where: "In your tools and system prompt",
          text: 'Remove the tools that are never called. Give rare ones "defer_loading": true, beside the tool search tool.',
        }
      : {
          where: "In Claude Code",
          text: "Run /context to see what the start holds. Turn off unused servers with /mcp, and move rarely needed parts of CLAUDE.md into skills.",
        },
  };
});

function shorterResults({ tool, server }: { tool: string; server: string | null }, isApi: boolean): Change {
  if (isApi)
    return {
      where: "In the tool's own code",
      text: "Return only the fields that the model uses, and long lists a page at a time. Clearing old results breaks the cache, and can cost more than it saves.",
    };
  const inSettings = (env: object) => ({ where: "In Claude Code's settings.json", json: { env } });
  if (server || tool === HIDDEN_MCP_TOOL) return inSettings({ MAX_MCP_OUTPUT_TOKENS: "10000" });
  if (tool === "Bash") return inSettings({ BASH_MAX_OUTPUT_LENGTH: "10000" });
  return {
    where: "In CLAUDE.md",
    text:
      tool === "Read"
        ? "Search before you read, and read only the lines that you need. Leave wide reading to a subagent."
        : `Leave work that needs many calls of ${tool} to a subagent, and have it report briefly.`,
  };
}

const trimResults = onContext((subject, isApi) => {
  const [largest] = toolsByServer(subject.origins.list());
  if (!largest || sumsOf(subject.passes).rows < MIN_REQUESTS) return undefined;
  const cost = moneyOf(largest.nanodollars);
  const { share, afterFreeWins } = weigh(subject, cost);
  if (share < LEAST_SHARES.results) return undefined;
  return {
    kind: "trim_tool_results",
    report: "context",
    title: `Shorten the results of ${largest.name}`,
    evidence: `They cost ${dollars(usd(cost))}, which is ${percent(share)} of this workload. One averages ${count(largest.meanTokens)} tokens, and is carried through ${counted(Math.round(largest.meanRequests), "request")}. The saving is that of halving them.`,
    risk: "With less in each result, the model may call the tool more often.",
    observations: sumsOf(subject.passes).rows,
    saving: [0n, divide(afterFreeWins, 2)],
    change: shorterResults(largest, isApi),
  };
});

const resumeAfresh = onContext((subject, isApi) => {
  const { count: resumes, tokens, wasted } = subject.resumes;
  const { share, afterFreeWins } = weigh(subject, wasted);
  if (resumes < 2 || share < LEAST_SHARES.resumes) return undefined;
  return {
    kind: "resume_afresh",
    report: "cache",
    title: "Compact before a long break, or start afresh after it",
    evidence: `${counted(resumes, "time")} a ${isApi ? "conversation" : "session"} went on after more than an hour, which no cache outlasts. Each paid again for ${count(tokens / resumes)} tokens on average: ${dollars(usd(wasted))} beyond a read.`,
    risk: "A summary or a new start lacks some of what was known.",
    observations: resumes,
    saving: [0n, afterFreeWins],
    change: isApi
      ? {
          where: "In your request loop",
          text: "When a conversation goes idle, have it summarised while its cache is still warm, and resume from the summary.",
        }
      : {
          where: "Tell the team",
          text: "Run /compact before you leave a long session. When you come back to another task, run /clear.",
        },
  };
});

export const CONTEXT_STEPS = [compactEarlier, trimStart, trimResults, resumeAfresh];
