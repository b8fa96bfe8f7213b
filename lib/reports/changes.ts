import type { Switch } from "@/lib/analysis/plans";
import { prove, SettingsHistory, UNSTEADY } from "@/lib/analysis/plans";
import type { Call, Owner, Pass, Row, WorkloadId } from "@/lib/analysis/replay";
import { daysOf, findOrAdd, ranOfCall, ranOfPass, Traffic, workloadFinder } from "@/lib/analysis/replay";
import { addDays, DAY_MS, dayFinder, daysFromTo, isoTime } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy, memoized } from "@/lib/collections";
import type { Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { DATED, overlap, selectionOf } from "@/lib/query/selection";
import { dimensionOf } from "@/lib/usage/dimensions";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { replay } from "./replay";
import { defineReport } from "./report";
import { loadSuccessChanges } from "./success";

/** A prediction rests on up to this many days before its change. */
const DAYS_BEFORE = 28;

/** One team's traffic on one executor or, for a change of executor, on all of them. */
interface Line {
  owner: Owner;
  executor?: string | null;
  history: SettingsHistory;
  /** Whether its logs name the advisor that was offered. Only then does a thread that names none show that there was none. */
  namesAdvisor?: boolean;
  withoutAdvisor: number[];
  eras: { switches: [Switch, ...Switch[]]; at: number; before: Traffic; during: Traffic }[];
}

/** One scan dates the changes, and where there are any, a second sums the requests on each side of them. */
async function loadChanges(ledger: Ledger, query: Query) {
  const { book } = ledger;
  // A change of model has another model on its other side, and one before the period still saves in it.
  const filter = query.filter.filter(({ name }) => !dimensionOf(name).isModel && dimensionOf(name).on !== "time");
  const [all, period] = [
    await selectionOf(ledger, { ...query, from: undefined, to: query.to && addDays(query.to, DAYS_BEFORE), filter }),
    await selectionOf(ledger, query),
  ];
  const [idOf, dayOf, lines] = [workloadFinder(book), dayFinder(query.tz), new Map<Owner, Line[]>()];
  const linesOf = memoized(({ owner, executor }: WorkloadId) => {
    const lineOf = (own: Line["executor"]) =>
      findOrAdd(
        getOrCreate(lines, owner, () => []),
        (line) => line.executor === own,
        () => ({ owner, executor: own, history: new SettingsHistory(), withoutAdvisor: [], eras: [] }),
      );
    return [lineOf(executor), lineOf(undefined)] as const;
  });

  await replay(ledger, all, ({ calls, passes }) => {
    for (const own of groupBy(calls, ({ thread }) => thread).values()) {
      const ran = own.map(ranOfCall);
      const caching = new Set(ran.flatMap((one) => one.caching ?? [])).size > 1 && { caching: UNSTEADY };
      for (const [index, call] of own.entries())
        if (call.at) linesOf(idOf(call))[0].history.add(call.at, { ...ran[index], ...caching });
    }
    // A thread has one setting of its cache, and so counts once.
    for (const [pass] of groupBy(
      passes.filter(({ rateClass }) => rateClass.isExecutorPass),
      ({ chain }) => chain,
    ).values()) {
      if (!pass.time) continue;
      const [id, { conversation, labels }] = [idOf(pass), pass];
      const { executor, ...ran } = ranOfPass(pass, id);
      const [line] = linesOf(id);
      line.history.add(pass.time, ran);
      if (conversation.calls.length > 0) line.namesAdvisor = (line.namesAdvisor ?? true) && Boolean(labels.offered);
      else if (!labels.offered) line.withoutAdvisor.push(pass.time);
      linesOf(id)[1].history.add(pass.time, { executor });
    }
  });
  const everyLine = [...lines.values()].flat();
  for (const line of everyLine) {
    for (const time of line.namesAdvisor ? line.withoutAdvisor : []) line.history.add(time, { advisor: null });
    const traffic = () => new Traffic(book, dayOf, {}, undefined, idOf);
    line.eras = line.history
      .changes()
      .map((switches) => ({ switches, at: switches[0].at, before: traffic(), during: traffic() }));
  }
  const changed = everyLine.filter(({ eras }) => eras.length > 0);
  if (changed.length === 0) return [];

  const start = Math.min(...changed.map(({ eras }) => eras[0]?.at as number)) - DAYS_BEFORE * DAY_MS;
  const needed = { ...all, isAllTime: false, ranges: overlap(all.ranges, [[start - (start % DAY_MS), DATED[1]]]) };
  const isInPeriod = (time: number) => period.ranges.some(([first, end]) => time >= first && time < end);
  await replay(ledger, needed, ({ conversation, calls, passes }) => {
    const parts = new Map<Traffic, { calls: Call[]; passes: Pass[] }>();
    function add(row: Row, traffic: Traffic | undefined) {
      const part = traffic && getOrCreate(parts, traffic, () => ({ calls: [], passes: [] }));
      (row.rateClass.isCall ? part?.calls : part?.passes)?.push(row as Call & Pass);
    }
    for (const row of [...calls, ...passes]) {
      const { at, time } = row;
      for (const { eras } of at && time ? linesOf(idOf(row)) : []) {
        const index = eras.findLastIndex((era) => era.at <= (at as number));
        const next = eras[index + 1];
        if (index >= 0 && isInPeriod(time as number)) add(row, eras[index]?.during);
        if (next && next.at - (at as number) <= DAYS_BEFORE * DAY_MS) add(row, next.before);
      }
    }
    for (const [traffic, part] of parts) traffic.add({ conversation, ...part });
  });

  return changed.flatMap(({ owner, executor, eras }) => {
    const summed = eras.map(({ switches, before, during }) => ({
      switches,
      before: before.groups,
      during: during.groups,
    }));
    return summed.flatMap((era, index) => {
      const proof = prove([era, ...summed.slice(index + 1)]);
      if (!proof) return [];
      const { at } = era.switches[0];
      const [day, first, last] = [
        dayOf(at),
        daysOf(era.before)[0],
        daysOf(summed.slice(index).flatMap(({ during }) => during)).at(-1),
      ];
      // As many days on each side as both sides have.
      const days = Math.max(1, Math.min(daysFromTo(first ?? day, day) - 1, daysFromTo(day, last ?? day)));
      return {
        ...{
          day,
          time: isoTime(at) as string,
          team: owner.name,
          executor_model: executor ?? null,
          filter: owner.filter,
        },
        ...{ before_from: addDays(day, -days), before_to: addDays(day, -1), after_to: addDays(day, days - 1) },
        ...proof,
      };
    });
  });
}

export const changes = defineReport({
  summary:
    "The changes of settings, and what each saved in the period, beside what was predicted. With scores, whether success held.",
  options: queryOptions,
  tables: ["changes", "success"],
  thread: () => "replay",
  async run(ledger, query) {
    const found = (await loadChanges(ledger, query)).sort(
      (a, b) => ascending(b.time, a.time) || ascending(a.team + a.change, b.team + b.change),
    );
    return {
      ...scopeOf(query),
      saving_usd: usd(sumMoney(found, (change) => parseUsd(change.saving_usd))),
      changes: found,
      success: await loadSuccessChanges(ledger, query),
    };
  },
});
