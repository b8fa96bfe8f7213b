import { loggedCaching } from "@/lib/analysis/simulate/cache-replay";
import { type Call, isPriced, type Pass, type PricedCall } from "@/lib/analysis/simulate/conversation";
import { currentSettings, type ToolSettings } from "@/lib/analysis/simulate/tool-definition";
import type { Traffic } from "@/lib/analysis/simulate/traffic";
import { type WorkloadId, workloadFinder } from "@/lib/analysis/simulate/workload";
import { getOrCreate, groupBy } from "@/lib/collections";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

/** Undefined is a setting that the log does not show; null is one that was not set. */
export const SETTINGS = {
  advisor: (call: Call) => call.model ?? undefined,
  caching: loggedCaching,
  max_tokens: ({ labels }: Call) => (labels.options ? (labels.options.max_tokens ?? null) : undefined),
  max_uses: ({ labels }: Call) => (labels.options ? (labels.options.max_uses ?? null) : undefined),
};

export type SettingName = keyof typeof SETTINGS;

/** What a rule sees. */
export interface Workload extends WorkloadId {
  book: PriceBook;
  calls: Call[];
  priced: PricedCall[];
  passes: Pass[];
  tool: ToolSettings;
  /** Leaves out the calls made under a value of the setting that has since been replaced. */
  stillUsing<Item extends Call>(setting: SettingName, calls: Item[]): Item[];
}

/** Each team's calls from one executor, oldest first, whatever the period: the history of its settings. */
export function callHistories({ conversations, book }: Traffic) {
  const workloadOf = workloadFinder(book);
  const calls = conversations.flatMap((conversation) => conversation.calls.filter((call) => call.at !== null));
  const histories = groupBy(calls, (call) => historyKey(workloadOf(call)));
  for (const history of histories.values()) history.sort((a, b) => (a.at as number) - (b.at as number));
  return histories;
}

const historyKeys = new WeakMap<WorkloadId, string>();

function historyKey(workload: WorkloadId): string {
  if (!historyKeys.has(workload)) historyKeys.set(workload, JSON.stringify([workload.team.filter, workload.executor]));
  return historyKeys.get(workload) as string;
}

/** So few calls under another value may be someone trying it out. */
const STRAY_CALLS = 4;

/**
 * The values that are no longer in use. One is retired once it has been absent for far longer than it ever was
 * before, which a clean switch soon satisfies and the arms of an experiment never do.
 */
function retiredValues(history: Call[], setting: SettingName): Set<unknown> {
  const seen = new Map<unknown, { last: number; longestAbsence: number }>();
  let position = 0;
  for (const call of history) {
    const value = SETTINGS[setting](call);
    if (value === undefined) continue;
    const use = getOrCreate(seen, value, () => ({ last: position, longestAbsence: 0 }));
    use.longestAbsence = Math.max(use.longestAbsence, position - use.last - 1);
    use.last = position++;
  }
  return new Set(
    [...seen]
      .filter(([, use]) => position - use.last - 1 > Math.max(STRAY_CALLS, 3 * use.longestAbsence))
      .map(([value]) => value),
  );
}

/** The workloads with an advisor. `isRetired` marks one whose advisor has since been replaced. */
export function workloadsOf(traffic: Traffic): (Workload & { isRetired: boolean })[] {
  const { book } = traffic;
  const workloadOf = workloadFinder(book);
  const histories = callHistories(traffic);
  const callsByWorkload = groupBy(traffic.calls, workloadOf);
  const passesByWorkload = groupBy(traffic.passes, workloadOf);
  return [...new Set([...callsByWorkload.keys(), ...passesByWorkload.keys()])]
    .filter((id) => id.advisor)
    .map((id) => {
      const calls: Call[] = callsByWorkload.get(id) ?? [];
      const history = histories.get(historyKey(id)) ?? [];
      const ownHistory = history.filter((call) => call.model === id.advisor);
      const retired = new Map<SettingName, Set<unknown>>();
      return {
        ...id,
        book,
        calls,
        priced: calls.filter(isPriced),
        passes: passesByWorkload.get(id) ?? [],
        tool: { ...currentSettings(ownHistory.length ? ownHistory : calls), model: id.advisor as string },
        isRetired: retiredValues(history, "advisor").has(id.advisor),
        stillUsing(setting, some) {
          const values = getOrCreate(retired, setting, () => retiredValues(ownHistory, setting));
          return values.size ? some.filter((call) => !values.has(SETTINGS[setting](call))) : some;
        },
      };
    });
}
