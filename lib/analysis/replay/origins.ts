// Whose tokens a prompt is made of, and what each part costs over all the requests that carry it.

import { ascending, groupBy, sumOf } from "@/lib/collections";
import { resultsName, serverOf, UNNAMED_TOOL } from "@/lib/usage/tools";
import type { Conversation, Pass, Row } from "./conversation";
import { followsCompaction } from "./conversation";

export const PROMPT_ORIGINS = ["start", "summary", "user", "own_output", "advice", "tool"] as const;
export type PromptOrigin = (typeof PROMPT_ORIGINS)[number];

/** Tokens that came into a thread's prompt at one pass. */
export interface Addition {
  pass: Pass;
  origin: PromptOrigin;
  tool: string | null;
  tokens: number;
  /** How many results of one tool came together. */
  count: number;
}

/** How much of the earlier prompt's parts a pass keeps: none after a compaction, and less than all where it shrank. */
const shareKeptBy = (pass: Pass) =>
  !pass.before || followsCompaction(pass) ? 0 : Math.min(1, pass.prompt / pass.before.prompt);

export function additionsAt(pass: Pass): Addition[] {
  const { before, prompt, start } = pass;
  const added: Addition[] = [];
  const add = (origin: PromptOrigin, tokens: number, tool: string | null = null) => {
    const last = added.at(-1);
    // A record's tools are sorted, so the calls of one lie side by side.
    if (tool && last?.tool === tool) Object.assign(last, { tokens: last.tokens + tokens, count: last.count + 1 });
    else if (tokens > 0) added.push({ pass, origin, tool, tokens, count: 1 });
  };
  if (!before || followsCompaction(pass)) {
    add("start", Math.min(start, prompt));
    add("summary", prompt - start);
    return added;
  }
  const growth = prompt - before.prompt;
  const [rest, { tools }] = [growth - before.tokens.output, before.record];
  add("own_output", Math.min(growth, before.tokens.output));
  if (before.advice) add("advice", rest);
  else if (tools) for (const tool of tools) add("tool", rest / tools.length, tool === UNNAMED_TOOL ? null : tool);
  else add("user", rest);
  return added;
}

/** Each pass of a thread, with the tokens of its prompt by origin. */
export function* talliesFrom(opening: Pass): Generator<[Pass, Record<PromptOrigin, number>]> {
  const tally = { start: 0, summary: 0, user: 0, own_output: 0, advice: 0, tool: 0 };
  for (let pass: Pass | undefined = opening; pass; pass = pass.after) {
    for (const origin of PROMPT_ORIGINS) tally[origin] *= shareKeptBy(pass);
    for (const { origin, tokens } of additionsAt(pass)) tally[origin] += tokens;
    yield [pass, { ...tally }];
  }
}

/** What carrying something cost, in whole nano-dollars, so that sums do not depend on their order. */
export interface Carried {
  executor: number;
  advisor: number;
  /** The passes and advisor calls that paid for it. */
  requests: number;
}

const promptCostOf = ({ tokens, rateClass: { promptRates: rates } }: Row) =>
  tokens.input * rates.input +
  tokens.cache_read * rates.cache_read +
  tokens.write_5m * rates.write_5m +
  tokens.write_1h * rates.write_1h;

/**
 * Shares the prompt cost of the rows that count among a conversation's additions. It walks each thread backward, with
 * what one token costs from there on, so that an addition takes one multiplication however long it is carried.
 */
export function splitPrompts(
  { openings }: Conversation,
  counts: (row: Row) => boolean,
  visit: (addition: Addition, carried: Carried) => void,
) {
  for (let last of openings) {
    while (last.after) last = last.after;
    let [executor, advisor, requests] = [0, 0, 0];
    for (let pass: Pass | undefined = last; pass; pass = pass.before) {
      if (counts(pass)) {
        executor += promptCostOf(pass) / pass.prompt;
        requests++;
      }
      for (const call of pass.advice?.filter(counts) ?? NO_CALLS) {
        advisor += promptCostOf(call) / pass.prompt;
        requests++;
      }
      if (requests === 0) continue;
      for (const addition of additionsAt(pass)) {
        const { tokens } = addition;
        visit(addition, { executor: Math.round(tokens * executor), advisor: Math.round(tokens * advisor), requests });
      }
      const kept = shareKeptBy(pass);
      executor *= kept;
      advisor *= kept;
      if (kept === 0) requests = 0;
    }
  }
}

const NO_CALLS: Row[] = [];

export interface OriginSum extends Carried {
  origin: PromptOrigin;
  tool: string | null;
  additions: number;
  tokens: number;
}

/** Additions summed by origin and tool. */
export class OriginSums {
  private readonly byTool = new Map<string, OriginSum>();
  private readonly byOrigin = new Map<string, OriginSum>();

  readonly add = ({ origin, tool, tokens, count }: Addition, { executor, advisor, requests }: Carried) => {
    const sums = tool ? this.byTool : this.byOrigin;
    let sum = sums.get(tool ?? origin);
    if (!sum) {
      sum = { origin, tool, additions: 0, tokens: 0, executor: 0, advisor: 0, requests: 0 };
      sums.set(tool ?? origin, sum);
    }
    sum.additions += count;
    sum.tokens += Math.round(tokens);
    sum.executor += executor;
    sum.advisor += advisor;
    sum.requests += count * requests;
  };

  list(): OriginSum[] {
    return [...this.byOrigin.values(), ...this.byTool.values()];
  }
}

export const nanodollarsOf = ({ executor, advisor }: Carried) => executor + advisor;

/** An MCP server's tools as one sum, and every other tool as its own. The costliest comes first. */
export function toolsByServer(sums: OriginSum[]) {
  const named = sums.filter(({ tool }) => tool);
  return [...groupBy(named, ({ tool }) => resultsName(tool as string))]
    .map(([name, own]) => ({
      name,
      server: serverOf(own[0].tool as string),
      tool: own[0].tool as string,
      nanodollars: sumOf(own, nanodollarsOf),
      meanTokens: sumOf(own, (sum) => sum.tokens) / sumOf(own, (sum) => sum.additions),
      meanRequests: sumOf(own, (sum) => sum.requests) / sumOf(own, (sum) => sum.additions),
    }))
    .sort((a, b) => b.nanodollars - a.nanodollars || ascending(a.name, b.name));
}
