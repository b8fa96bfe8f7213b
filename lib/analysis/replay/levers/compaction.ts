// Compacting earlier. Its sums hold the difference to the logged tokens, so that every other lever applies to them too.

import { ascending, getOrCreate, memoized, sumOf } from "@/lib/collections";
import { SIZE_STEPS } from "@/lib/usage/row";
import { MISSED_PARTS_PER_TOKEN, noTokens, PROMPT_FIELDS, promptOf, writesOf } from "@/lib/usage/tokens";
import type { Pass, Row } from "../conversation";
import { followsCompaction } from "../conversation";
import type { Lever } from "../lever";
import { partsOf } from "../lever";
import type { RateClass } from "../rate-class";
import { rateClassFinder } from "../rate-class";
import type { Sum } from "../sums";
import { Sums } from "../sums";
import type { Group } from "../traffic";
import { keptCalls } from "./calls";

interface Settings {
  compact_at?: number;
}

/** What a compaction is assumed to write, and the least and the most that the prompt then has beyond its start. */
export const COMPACTION = { output: 10_000, kept: [10_000, 30_000] } as const;

/** The sizes that every replay tries. Those of Claude Code's windows of 100,000 to 500,000 tokens are among them. */
export const SIZES_TRIED = [67_000, 100_000, 167_000, 267_000, 467_000];

interface Outcome {
  change: Sums;
  compactions: number;
}

/** For each size, the low and the high end. */
const bySizeOf = memoized((_: Group) => new Map<number, [Outcome, Outcome]>());

const noOutcome = (): Outcome => ({ change: new Sums(), compactions: 0 });
const outcomesOf = (group: Group, size: number) =>
  getOrCreate(bySizeOf(group), size, (): [Outcome, Outcome] => [noOutcome(), noOutcome()]);

/** The fewest and the most compactions that a size would have added. */
export const compactionsAt = (groups: Group[], size: number) =>
  ([0, 1] as const).map((end) => sumOf(groups, (group) => outcomesOf(group, size)[end].compactions)).sort(ascending);

export const sizesFor = memoized(({ compact_at }: Settings) =>
  [...new Set([...SIZES_TRIED, ...(compact_at ? [compact_at] : [])])].sort(ascending),
);

const resizedOf = memoized((_: RateClass) => new Map<number | undefined, RateClass>());

/** Some models' rates step down with the prompt's size. Any other keeps its rate class, which spares moving its rows. */
function rateClassAt({ rateClass, group }: Row, prompt: number): RateClass {
  const { kind, rates, from } = rateClass;
  if (!kind.promptOver || prompt > kind.promptOver) return rateClass;
  const promptOver = SIZE_STEPS.find((step) => prompt > step);
  return getOrCreate(resizedOf(rateClass), promptOver, () => {
    const resized = rateClassFinder((group as Group).book)({ ...kind, promptOver }, from);
    return resized.rates?.input === rates?.input ? rateClass : resized;
  });
}

/** Takes tokens from the start of a row's prompt, where they were read if anything was. */
function drop(row: Row, tokens: number, change: Sums) {
  const rateClass = rateClassAt(row, promptOf(row.tokens) - tokens);
  if (rateClass !== row.rateClass) {
    change.subtract(row);
    change.add({ ...row, rateClass });
  }
  const sum = change.at(rateClass);
  let left = tokens;
  for (const field of PROMPT_FIELDS) {
    const taken = Math.min(left, row.tokens[field]);
    sum.tokens[field] -= taken;
    left -= taken;
    if (left === 0) break;
  }
  sum.cacheable -= Math.min(tokens, row.cacheable);
  sum.read5m -= Math.min(tokens, row.read5m);
  sum.read1h -= Math.min(tokens, row.read1h);
  if (row.broken) dropFromMiss(row, row.broken, tokens, sum);
}

/**
 * Shrinks a row's prefix miss along with its prompt. An advisor call's `read5m` and `read1h` are predictions that
 * include the missed tokens, so those are taken off first.
 */
function dropFromMiss(row: Row, broken: Sum["broken"], tokens: number, sum: Sum) {
  for (const field of ["read5m", "read1h"] as const) {
    const read = row.rateClass.isCall ? row[field] - broken[field] : row[field];
    sum.broken[field] -= Math.min(broken[field], Math.max(0, tokens - read));
  }
  const missed = (broken.input + broken.write_5m + broken.write_1h) / MISSED_PARTS_PER_TOKEN;
  const share = missed && Math.min(1, Math.max(0, tokens - row.tokens.cache_read) / missed);
  for (const field of ["input", "write_5m", "write_1h"] as const)
    sum.broken[field] -= Math.round(broken[field] * share);
}

/** The request that writes the summary, and the pass with its new, short prompt. */
function compact(pass: Pass, replayed: number, prompt: number, change: Sums, sendsPrompt: boolean) {
  const { tokens, cacheable, read5m, read1h } = pass;
  const reads = tokens.cache_read > 0;
  change.add({
    rateClass: rateClassAt(pass, replayed),
    tokens: { ...noTokens(), [reads ? "cache_read" : "input"]: replayed, output: COMPACTION.output },
    cacheable: read1h > 0 ? replayed : 0,
    read5m: read5m > 0 ? replayed : 0,
    read1h: read1h > 0 ? replayed : 0,
  });
  if (!sendsPrompt) return;
  const field = tokens.write_1h > 0 ? "write_1h" : reads || writesOf(tokens) > 0 ? "write_5m" : "input";
  change.subtract(pass);
  change.add({
    rateClass: rateClassAt(pass, prompt),
    tokens: { ...noTokens(), [field]: prompt, output: tokens.output, searches: tokens.searches },
    cacheable: cacheable && prompt,
    read5m: 0,
    read1h: 0,
  });
}

function replayThread(opening: Pass, size: number, end: 0 | 1, isSent: (row: Row) => boolean) {
  const prompt = opening.start + COMPACTION.kept[end];
  let dropped = 0;
  let last: { group: Group; outcome: Outcome } | undefined;
  function outcomeOf(group: Group) {
    if (last?.group !== group) last = { group, outcome: outcomesOf(group, size)[end] };
    return last.outcome;
  }
  for (let pass = opening.after; pass; pass = pass.after) {
    const { group, advice } = pass;
    const before = pass.before as Pass;
    if (followsCompaction(pass)) dropped = 0;
    else if (pass.prompt < before.prompt) dropped = Math.floor((dropped * pass.prompt) / before.prompt);
    if (pass.prompt - dropped > size && pass.record !== before.record) {
      if (group) {
        compact(pass, pass.prompt - dropped, prompt, outcomeOf(group).change, isSent(pass));
        outcomeOf(group).compactions++;
      }
      dropped = pass.prompt - prompt;
    } else if (dropped > 0 && group && isSent(pass)) drop(pass, dropped, outcomeOf(group).change);
    if (dropped > 0 && advice)
      for (const call of advice) if (call.group && isSent(call)) drop(call, dropped, outcomeOf(call.group).change);
  }
}

export const earlierCompaction: Lever<Settings> = {
  add({ openings, calls }, asked) {
    // A prompt that another lever takes away whole has no tokens left to drop.
    const kept = asked.compact_at && new Set<Row>(keptCalls(calls, asked));
    const isSent = (row: Row) =>
      !kept || (row.rateClass.isCall ? kept.has(row) : !(asked.alone && (row as Pass).followsAdvice));
    for (const opening of openings) {
      let largest = 0;
      for (let pass: Pass | undefined = opening; pass; pass = pass.after) largest = Math.max(largest, pass.prompt);
      for (const size of sizesFor(asked))
        if (size < largest && size > opening.start + COMPACTION.kept[1])
          for (const end of [0, 1] as const) replayThread(opening, size, end, isSent);
    }
  },

  apply(parts, group, { compact_at }) {
    if (!compact_at) return parts;
    const ends = outcomesOf(group, compact_at);
    return parts.concat(...ends.map(({ change }, end) => partsOf(change).map((part) => ({ ...part, end }))));
  },
};
