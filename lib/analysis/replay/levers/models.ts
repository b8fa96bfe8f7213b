import { memoized } from "@/lib/collections";
import type { PairStatus } from "@/lib/usage/pricing/pairs";
import { pairStatus, tokenizerShift } from "@/lib/usage/pricing/pairs";
import type { RowKind } from "@/lib/usage/row";
import { addTokens, noTokens } from "@/lib/usage/tokens";
import type { Lever } from "../lever";
import { partsOf } from "../lever";
import { PUBLISHED } from "../published";
import { ratesWith } from "../rate-class";
import { Sums } from "../sums";
import type { Group } from "../traffic";

interface Settings {
  executor?: string;
  advisor?: string;
  batch?: boolean;
  /** No calls are made, and no prompt carries their advice back. With "advisor", its model does the executor's work. */
  alone?: "executor" | "advisor";
}

const afterAdviceOf = memoized((_: Group) => new Sums());

/** What some settings make of a group's pair. Undefined where they leave the pair alone. */
export function statusAfter({ workload }: Group, { executor, advisor, alone }: Settings): PairStatus | undefined {
  if (alone || (!executor && !advisor)) return undefined;
  if (!workload.advisor) return executor ? "valid" : undefined;
  return pairStatus(executor ?? workload.executor, advisor ?? workload.advisor);
}

function modelFor(group: Group, { role }: RowKind, { executor, advisor, alone }: Settings) {
  if (role === "advisor") return advisor;
  if (role !== "executor" && role !== "compaction") return undefined;
  return alone === "advisor" ? (advisor ?? group.consulted ?? group.workload.advisor ?? undefined) : executor;
}

export const crossesTokenizer = (groups: Group[], settings: Settings) =>
  groups.some((group) =>
    partsOf(group.sums).some(
      ({ sum: { rateClass } }) =>
        tokenizerShift(rateClass.model, modelFor(group, rateClass.kind, settings) ?? "") !== 0,
    ),
  );

export const otherModels: Lever<Settings> = {
  add({ passes }) {
    for (const pass of passes) if (pass.followsAdvice && pass.group) afterAdviceOf(pass.group).add(pass);
  },

  apply(parts, group, settings) {
    const { executor, advisor, batch, alone } = settings;
    if (!(executor || advisor || alone || batch !== undefined) || statusAfter(group, settings) === "invalid")
      return parts;
    if (alone && group.isCalls) return [];
    const unsent = alone
      ? partsOf(afterAdviceOf(group), (tokens) => ({ ...addTokens(noTokens(), tokens, -1), output: 0, searches: 0 }))
      : [];
    return [...parts, ...unsent].map((part) => {
      const { rateClass } = part.sum;
      const model = modelFor(group, rateClass.kind, settings);
      const change = {
        ...(model && model !== rateClass.model && { model }),
        ...(batch !== undefined && { batch: batch || undefined }),
      };
      const countsMore = model && tokenizerShift(rateClass.model, model) > 0;
      // A model that had no price at the time leaves the cost as logged.
      const rates = ratesWith(group.book, rateClass, change) ?? part.rates;
      return { ...part, rates, dearestFactor: countsMore ? PUBLISHED.newTokenizerFactor : undefined };
    });
  },
};
