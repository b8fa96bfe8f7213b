import { createHash } from "node:crypto";
import type { Day, Peak, Workload } from "@/lib/analysis/anomalies/days";
import { usageOf } from "@/lib/analysis/compare/factors";
import { OWNER_DIMENSIONS, ownerOfValues } from "@/lib/analysis/replay";
import { firstDaysIn } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy, sumOf } from "@/lib/collections";
import type { Entry } from "@/lib/query/entries";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { narrowed, type Query } from "@/lib/query/query";
import { rankGroups } from "@/lib/query/ranking";
import { tally } from "@/lib/query/tally";
import { sumMoney } from "@/lib/usage/pricing/money";

/** A conversation's day that is not among so many of the costliest is too cheap to matter. */
const MOST_RANKED = 50_000;
/** Beyond so many runaways in one workload and day, the rest show as a spike. */
const PEAKS_A_DAY = 8;
const MOST_DAYS_KEPT = 2000;

type Period = Query & { from: string; to: string };
/** Each workload's costliest conversations of one day. */
type Peaks = Map<string, Peak[]>;

const workloadKey = (values: Entry["by"]) => JSON.stringify(ownerOfValues(values).filter);

const responsesIn = (entries: Entry[]) => sumOf(entries, (entry) => entry.responses);

function dayOf(day: string, entries: Entry[], peaks: Peak[]): Day {
  const { answered, truncated } = tally(entries).outcomes;
  const [misses, failures]: [Day["misses"], Day["failures"]] = [new Map(), new Map()];
  for (const { kind, rows, wasted } of entries) {
    if (kind.miss) misses.set(kind.miss, (misses.get(kind.miss) ?? 0n) + (wasted ?? 0n));
    const code = kind.errorCode ?? "unknown";
    if (kind.outcome === "failed") failures.set(code, (failures.get(code) ?? 0) + rows);
  }
  // `usageOf` counts the prompts of every role but the advisor's.
  const advice = entries.flatMap((one) =>
    one.kind.role === "advisor" ? { ...one, kind: { ...one.kind, role: "other" as const } } : [],
  );
  const truncatedCost = sumMoney(entries, ({ kind, cost }) => (kind.outcome === "truncated" ? cost : null));
  const [usage, advisorPrompts] = [usageOf(entries), usageOf(advice)];
  return {
    day,
    usage,
    responses: responsesIn(entries),
    advisorPrompts,
    misses,
    answered,
    truncated,
    truncatedCost,
    failures,
    peaks,
  };
}

/** The store ranks the conversations, and only the first few of each day and workload is priced. */
async function loadPeaks(ledger: Ledger, query: Period): Promise<Map<string, Peaks>> {
  const by = ["day", "conversation", ...OWNER_DIMENSIONS];
  const first = new Map<string, string[]>();
  for (const values of (await rankGroups(ledger, query, by, { limit: MOST_RANKED })).groups) {
    const named = Object.fromEntries(by.map((name, index) => [name, values[index] ?? null]));
    const own = getOrCreate(first, named.day + workloadKey(named), () => []);
    if (own.length < PEAKS_A_DAY && named.conversation && !own.includes(named.conversation))
      own.push(named.conversation);
  }
  const peaks = new Map<string, Peaks>();
  if (first.size === 0) return peaks;
  const conversations = [...new Set([...first.values()].flat())].map((value) => ({ name: "conversation", value }));
  const entries = await loadEntries(ledger, narrowed(query, conversations), { by });
  for (const [key, same] of groupBy(entries, (entry) => entry.day + workloadKey(entry.by))) {
    const byConversation = groupBy(same, (entry) => entry.by.conversation);
    const own = (first.get(key) ?? []).map((conversation) => {
      const parts = byConversation.get(conversation) ?? [];
      const { cost, requests } = usageOf(parts);
      return { conversation, cost, requests: Number(requests), responses: responsesIn(parts) };
    });
    getOrCreate(peaks, same[0].day as string, (): Peaks => new Map()).set(workloadKey(same[0].by), own);
  }
  return peaks;
}

const peaksByStore = new WeakMap<Ledger["usage"], Map<string, Peaks>>();

/** Ranking reads rows, so a day's peaks are kept until its sums change or another import begins. */
async function peaksFor(ledger: Ledger, query: Period, entries: Entry[]): Promise<Map<string, Peaks>> {
  const known = peaksByStore.get(ledger.usage);
  const kept = known && known.size < MOST_DAYS_KEPT ? known : new Map<string, Peaks>();
  peaksByStore.set(ledger.usage, kept);
  const [newest] = ledger.isLimited ? [] : await ledger.usage.imports({ limit: 1 });
  const days = [...groupBy(entries, (entry) => entry.day as string)].map(([day, same]) => {
    const sums = [...groupBy(same, (entry) => workloadKey(entry.by))].map(
      ([workload, own]) => `${workload} ${tally(own).cost}`,
    );
    const key = createHash("sha256").update(JSON.stringify([newest?.id, query.tz, query.filter, day, sums.sort()]));
    return { day, key: key.digest("base64") };
  });
  const stale = days.filter(({ key }) => !kept.has(key)).sort((a, b) => ascending(a.day, b.day));
  const [from, to] = [stale[0]?.day, stale.at(-1)?.day];
  const loaded = from && to ? await loadPeaks(ledger, { ...query, from, to }) : undefined;
  for (const { day, key } of stale) kept.set(key, loaded?.get(day) ?? new Map());
  return new Map(days.map(({ day, key }) => [day, kept.get(key) as Peaks]));
}

export async function loadWorkloads(ledger: Ledger, query: Period): Promise<Workload[]> {
  const entries = (await loadEntries(ledger, query, { by: OWNER_DIMENSIONS, grain: "day" })).filter(
    ({ kind }) => !kind.lost,
  );
  const peaks = await peaksFor(ledger, query, entries);
  return [...groupBy(entries, (entry) => workloadKey(entry.by))].map(([key, own]) => {
    const byDay = groupBy(own, (entry) => entry.day as string);
    const days = firstDaysIn([...byDay.keys()].sort()[0] as string, query.to, "day");
    return {
      owner: ownerOfValues(own[0].by),
      days: days.map((day) => dayOf(day, byDay.get(day) ?? [], peaks.get(day)?.get(key) ?? [])),
    };
  });
}
