import { BASELINE_DAYS, isActive, LEAST_DAYS } from "@/lib/analysis/anomalies/days";
import { type Anomaly, canBeJudged, detect } from "@/lib/analysis/anomalies/detect";
import type { Sender } from "@/lib/analysis/anomalies/silence";
import { addDays, dayAt, startOfDay } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { counted } from "@/lib/format";
import { pathTo } from "@/lib/message";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { filterText, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { overlap, selectionOf } from "@/lib/query/selection";
import type { Paged, StoredImport } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { defineReport } from "./report";
import { loadWorkloads } from "./workload-days";

const IMPORTS_AT_ONCE = 500;
/** A move on a Saturday may first show after a long weekend. */
const MOVE_SHOWS_IN_DAYS = 4;

export type Scope = Query & { data?: "ledger" | "sample" };

/** Oldest first. */
export async function importsSince({ usage }: Ledger, time: number): Promise<StoredImport[]> {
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
  };
}

export type ListedAnomaly = ReturnType<typeof listed>;

/** A rule with a first day moves traffic, which would pass for silence where it was and a spike in its new team. */
function isRegrouping({ teamRules }: Ledger, { signal, day, filter }: Anomaly): boolean {
  const begun = teamRules.filter(({ from }) => from && day >= from && day < addDays(from, MOVE_SHOWS_IN_DAYS));
  if (signal === "stopped") return begun.length > 0;
  return signal === "spike" && begun.some(({ team }) => filter.includes(`team=${team}`));
}

function verdictOn(found: number, judged: number, unjudged: number): string {
  const needs = `traffic on ${LEAST_DAYS} of the ${BASELINE_DAYS} days before`;
  if (found + judged === 0)
    return unjudged
      ? `It is too early to look for anomalies: a workload needs ${needs}.`
      : "There is no dated traffic here to look for anomalies in.";
  const news = found
    ? `Found ${counted(found, "anomaly", "anomalies")}.`
    : `Nothing unusual in ${counted(judged, "workload")}.`;
  return unjudged ? `${news} ${counted(unjudged, "workload")} had too little history to judge.` : news;
}

/** Those that touch the period. The weeks around it are read too, so that an anomaly is the same in every period. */
export async function loadAnomalies(ledger: Ledger, scope: Scope, now: number) {
  const { tz } = scope;
  const dated = await datedDays(ledger, tz);
  const [from, to] = [scope.from ?? dated?.from ?? dayAt(now, tz), scope.to ?? dated?.to ?? dayAt(now, tz)];
  const filter = scope.filter.filter(({ name }) => dimensionOf(name).on !== "time");
  const judgedFrom = addDays(from, -2 * BASELINE_DAYS);
  const read = {
    from: addDays(judgedFrom, -BASELINE_DAYS),
    to: [addDays(to, BASELINE_DAYS), dated?.to ?? to].sort()[0] as string,
  };
  const workloads = read.from <= read.to ? await loadWorkloads(ledger, { ...read, tz, filter }) : [];
  // No filter can say which sender its traffic came from.
  const senders = filter.length === 0 ? await sendersSince(ledger, startOfDay(read.from, tz)) : [];

  const { ranges } = await selectionOf(ledger, scope);
  const touches = (first: string, last: string) =>
    overlap(ranges, [[startOfDay(first, tz), startOfDay(addDays(last, 1), tz)]]).length > 0;
  const anomalies = detect({ workloads, senders, from: judgedFrom, now, tz })
    .filter((one) => touches(one.day, one.lastDay) && !isRegrouping(ledger, one))
    .map((one) => listed(one, { ...scope, filter }));
  const inPeriod = workloads.filter(({ days }) => days.some((one) => isActive(one) && touches(one.day, one.day)));
  const unjudged = inPeriod.filter((one) => !canBeJudged(one, from, to)).map(({ team }) => team.name);
  return {
    verdict: verdictOn(anomalies.length, inPeriod.length - unjudged.length, unjudged.length),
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
