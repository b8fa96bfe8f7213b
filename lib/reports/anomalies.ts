import { BASELINE_DAYS, isActive, LEAST_DAYS } from "@/lib/analysis/anomalies/days";
import { type Anomaly, canBeJudged, detect } from "@/lib/analysis/anomalies/detect";
import { causeOfRunaway } from "@/lib/analysis/anomalies/runaway";
import type { Sender } from "@/lib/analysis/anomalies/silence";
import { addDays, dayAt, daysFromTo, startOfDay } from "@/lib/calendar";
import { groupBy, sumOf } from "@/lib/collections";
import { counted, dayName, sentenceCase, sentences } from "@/lib/format";
import { pathTo } from "@/lib/message";
import { loadEntries } from "@/lib/query/entries";
import { LONGEST_SILENCE_DAYS } from "@/lib/query/gaps";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { filterText, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { overlap, selectionOf } from "@/lib/query/selection";
import { gapList, loadTotal, openGaps } from "@/lib/query/spend";
import type { Paged, StoredImport } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";
import { loadWorkloads } from "./workload-days";

const IMPORTS_AT_ONCE = 500;
/** A move on a Saturday may first show after a long weekend. */
const MOVE_SHOWS_IN_DAYS = 4;

export type Scope = Query & { data?: "ledger" | "sample" };

/** Oldest first. */
export async function importsSince({ usage, isLimited }: Ledger, time: number): Promise<StoredImport[]> {
  if (isLimited) return [];
  const all: Paged<StoredImport>[] = [];
  for (;;) {
    const page = await usage.imports({ after: all.at(-1)?.cursor, limit: IMPORTS_AT_ONCE });
    const recent = page.filter((one) => one.started_at >= time);
    all.push(...recent);
    if (recent.length < IMPORTS_AT_ONCE) return all.reverse();
  }
}

async function sendersSince(ledger: Ledger, time: number): Promise<Sender[]> {
  const live = (await importsSince(ledger, time)).filter(({ via }) => via === "live");
  return [...groupBy(live, (one) => one.name)].map(([name, days]) => ({
    name,
    days: days.map((one) => [one.started_at, one.heartbeat_at]),
  }));
}

export const sampleParam = ({ data }: Scope) => (data === "sample" ? data : undefined);

function listed(anomaly: Anomaly, scope: Scope) {
  const { kind, signal, day, lastDay, dimension, value, workload, excess, cause, page } = anomaly;
  const isOpen = ({ name }: Query["filter"][number]) => !anomaly.filter.some((own) => own.startsWith(`${name}=`));
  const filter = [...scope.filter.filter(isOpen).map(filterText), ...anomaly.filter];
  const where =
    kind === "runaway"
      ? { id: value }
      : kind === "silent_sender"
        ? {}
        : { from: day, to: lastDay, tz: scope.tz, filter };
  return {
    kind,
    day,
    last_day: lastDay,
    dimension,
    value,
    workload,
    excess_usd: usdOrNull(excess),
    cause,
    signal,
    filter,
    link: pathTo(page, { data: sampleParam(scope), ...where }),
    /** For a runaway: a limit on each conversation that leaves room for three times a usual day's costliest. */
    limit_usd: anomaly.runaway ? String(Math.ceil(3 * Number(usd(anomaly.runaway.usual)))) : null,
  };
}

export type ListedAnomaly = ReturnType<typeof listed>;

/** A rule with a first day moves traffic, which would pass for silence where it was and a spike in its new team. */
function isRegrouping({ teamRules }: Ledger, { signal, day, filter }: Anomaly): boolean {
  const begun = teamRules.filter(({ from }) => from && day >= from && day < addDays(from, MOVE_SHOWS_IN_DAYS));
  if (signal === "stopped") return begun.length > 0;
  return signal === "spike" && begun.some(({ team }) => filter.includes(`team=${team}`));
}

/** A day lists only its costliest conversations, so a runaway's small parts on other days are looked up here. */
async function withWholeCost(ledger: Ledger, tz: string, anomaly: Anomaly): Promise<Anomaly> {
  const { runaway, value, workload } = anomaly;
  if (!runaway) return anomaly;
  const entries = await loadEntries(ledger, { tz, filter: [{ name: "conversation", value }] }, { grain: "day" });
  const whole = {
    cost: sumMoney(entries, ({ cost }) => cost),
    responses: sumOf(entries, ({ responses }) => responses),
  };
  const listedDays = new Set(runaway.parts.map(({ day }) => day.day));
  const excess =
    (anomaly.excess ?? 0n) + sumMoney(entries, ({ day, cost }) => (listedDays.has(day ?? "") ? null : cost));
  return { ...anomaly, excess, cause: `${workload} ${causeOfRunaway(runaway, whole)}` };
}

/** `blindSpots` are what could hide an anomaly, each as the end of a sentence. */
function verdictOn(found: number, judged: number, unjudged: number, blindSpots: string[]): string {
  const needs = `traffic on ${LEAST_DAYS} of the ${BASELINE_DAYS} days before`;
  const [first, ...others] = blindSpots.map((text) => `${text}.`);
  const unseen = sentences(first && sentenceCase(first), ...others.map(sentenceCase));
  if (found + judged === 0)
    return sentences(
      unjudged
        ? `It is too early to look for anomalies: a workload needs ${needs}.`
        : "There is no dated traffic here to look for anomalies in.",
      unseen,
    );
  const news = found
    ? sentences(`Found ${counted(found, "anomaly", "anomalies")}.`, unseen)
    : first
      ? sentences(`Cannot tell whether all is usual: ${first}`, ...others.map(sentenceCase))
      : `Nothing unusual in ${counted(judged, "workload")}.`;
  return unjudged ? `${news} ${counted(unjudged, "workload")} had too little history to judge.` : news;
}

/**
 * The anomalies that touch the period. The weeks around it are read too, so that an anomaly is the same in every
 * period.
 */
export async function loadAnomalies(ledger: Ledger, scope: Scope, now: number) {
  const { tz } = scope;
  const dated = await datedDays(ledger, tz, now);
  const keptFrom = await ledger.usage.keptFrom();
  const [from, to] = [scope.from ?? dated?.from ?? dayAt(now, tz), scope.to ?? dated?.to ?? dayAt(now, tz)];
  const filter = scope.filter.filter(({ name }) => dimensionOf(name).on !== "time");
  const judgedFrom = addDays(from, -2 * BASELINE_DAYS);
  const read = {
    // The few conversations that outlast pruning are no measure of their days.
    from: [
      addDays(judgedFrom, -BASELINE_DAYS),
      keptFrom ? addDays(dayAt(keptFrom - 1, tz), 1) : "",
    ].sort()[1] as string,
    to: [addDays(to, BASELINE_DAYS), dated?.to ?? dayAt(now, tz)].sort()[0] as string,
  };
  const workloads = read.from <= read.to ? await loadWorkloads(ledger, { ...read, tz, filter }) : [];
  // No filter can say which sender its traffic came from.
  const senders = filter.length === 0 ? await sendersSince(ledger, startOfDay(read.from, tz)) : [];

  const { ranges } = await selectionOf(ledger, scope);
  const touches = (first: string, last: string) =>
    overlap(ranges, [[startOfDay(first, tz), startOfDay(addDays(last, 1), tz)]]).length > 0;
  const anomalies = [];
  for (const one of detect({ workloads, senders, from: judgedFrom, now, tz }))
    if (touches(one.day, one.lastDay) && !isRegrouping(ledger, one))
      anomalies.push(listed(await withWholeCost(ledger, tz, one), { ...scope, filter }));

  const gaps = openGaps(await loadTotal(ledger, { ...scope, from, to }));
  const end = [scope.to ?? dayAt(now, tz), dayAt(now, tz)].sort()[0] as string;
  const silentDays = dated ? daysFromTo(dated.to, end) - 1 : 0;
  const blindSpots = [
    ...(gaps.length > 0 ? [`${gapList(gaps)} could hide an anomaly`] : []),
    ...(dated && silentDays > LONGEST_SILENCE_DAYS
      ? [`nothing has been logged in the ${silentDays} days since ${dayName(dated.to)}`]
      : []),
  ];
  const inPeriod = workloads.filter(({ days }) => days.some((one) => isActive(one) && touches(one.day, one.day)));
  const unjudged = inPeriod.filter((one) => !canBeJudged(one, from, to)).map(({ owner }) => owner.name);
  return {
    verdict: verdictOn(anomalies.length, inPeriod.length - unjudged.length, unjudged.length, blindSpots),
    /** Every workload was judged, nothing was found, and no gap could hide anything. */
    all_clear: anomalies.length + unjudged.length + blindSpots.length === 0 && inPeriod.length > 0,
    gaps,
    anomalies,
    unjudged_workloads: unjudged,
  };
}

export const anomalies = defineReport({
  summary: "Spikes, broken caches, runaway conversations, lost advice and silent senders, newest first.",
  options: queryOptions,
  tables: ["anomalies"],
  thread: () => "scan",
  run: async (ledger, query) => ({ ...scopeOf(query), ...(await loadAnomalies(ledger, query, Date.now())) }),
});
