import { DAY_MS } from "@/lib/calendar";
import { isSameData } from "@/lib/collections";
import { type Selection, type TimeRange, UNDATED } from "@/lib/query/selection";
import type { UsageStore } from "@/lib/query/usage-store";
import { FEW_VALUES } from "@/lib/query/usage-store";

const ALL = Number.MAX_SAFE_INTEGER;

const inAnyOrder = (items: unknown[]) => items.map((item) => JSON.stringify(item)).sort();

/** The first thing on which two stores differ. Equal tokens of each kind on each day cost the same at any prices. */
export async function firstDifference(source: UsageStore, target: UsageStore): Promise<string | undefined> {
  const [start, end] = (await source.datedExtent()) ?? [0, 0];
  const days: TimeRange[] = [];
  for (let day = start - (start % DAY_MS); day < end; day += DAY_MS) days.push([day, day + DAY_MS]);
  const byDay: Selection = { ranges: [UNDATED, ...days], isAllTime: true, where: [], teamRules: [] };
  const whole: Selection = { ...byDay, ranges: end ? [UNDATED, [start, end]] : [UNDATED] };
  const fewValued = (await source.dimensions()).flatMap(({ name, values }) => (values > FEW_VALUES ? [] : name));

  const questions: Record<string, (store: UsageStore) => Promise<unknown>> = {
    "the first and last day": (store) => store.datedExtent(),
    "the tokens of each day": async (store) => inAnyOrder(await store.sum(byDay, [])),
    "the tokens under each label": async (store) => inAnyOrder(await store.sum(whole, fewValued)),
    "the number of conversations": async (store) =>
      inAnyOrder(await store.countConversations(whole, [{ dimension: "source" }])),
    "the scores": (store) => store.scoreNames(ALL),
    "the imports": async (store) => (await store.imports({ limit: ALL })).map(({ id, summary }) => [id, summary]),
  };
  for (const [subject, ask] of Object.entries(questions))
    if (!isSameData(await ask(source), await ask(target))) return subject;
  return undefined;
}
