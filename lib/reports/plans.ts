import { describePlans, plan, WINDOW_DAYS } from "@/lib/analysis/plans";
import type { Owner, Workload } from "@/lib/analysis/replay";
import { OWNER_DIMENSIONS, ownerOfValues } from "@/lib/analysis/replay";
import { lastDayOf } from "@/lib/calendar";
import { ascending, groupBy } from "@/lib/collections";
import { modelName } from "@/lib/format";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { datedDays } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { queryOptions } from "@/lib/query/query";
import { gapList, loadTotal, openGaps } from "@/lib/query/spend";
import { dimensionOf } from "@/lib/usage/dimensions";
import { loadWindow } from "./replay";
import { defineReport } from "./report";
import { loadTradeOffScorer } from "./success";

export async function loadPlans(ledger: Ledger, asked: Query) {
  const { query, traffic, window, fields } = await loadWindow(ledger, asked);
  const setAside = new Map((await ledger.settings.listSetAside()).map(({ id, reason }) => [id, reason]));
  const steps = plan(traffic.workloads, { window, setAside, scorer: await loadTradeOffScorer(ledger, asked) });
  // Spend that lies on no day of the window could hide nothing in it.
  const gaps = openGaps(await loadTotal(ledger, query)).filter(({ kind }) => kind !== "undated" && kind !== "future");
  return {
    traffic,
    answer: { ...fields, ...describePlans(traffic.workloads, steps, window.days, gapList(gaps), setAside) },
  };
}

/** The workloads that did not run in the window, each with the latest month in which it did. */
async function idleWorkloads(ledger: Ledger, { tz, filter }: Query, running: Workload[]) {
  const keyOf = (team: Owner, executor: string | null | undefined) => JSON.stringify([team.filter, executor]);
  const known = new Set(running.map(({ id }) => keyOf(id.owner, id.executor)));
  const to = (await datedDays(ledger, tz))?.to;
  const ever = { tz, to, filter: filter.filter(({ name }) => dimensionOf(name).on !== "time") };
  const entries = to
    ? await loadEntries(ledger, ever, { by: [...OWNER_DIMENSIONS, "executor_model"], grain: "month" })
    : [];
  return [
    ...groupBy(
      entries.filter(({ responses }) => responses > 0),
      ({ by }) => keyOf(ownerOfValues(by), by.executor_model),
    ),
  ]
    .filter(([key]) => !known.has(key))
    .map(([, own]) => {
      const [team, executor] = [ownerOfValues(own[0].by), own[0].by.executor_model];
      const from = own
        .map(({ day }) => day as string)
        .sort()
        .at(-1) as string;
      return {
        workload: `${team.name}: ${modelName(executor)}`,
        filter: [...team.filter, `executor_model=${executor ?? ""}`],
        from,
        to: lastDayOf(from, "month"),
      };
    })
    .sort((a, b) => ascending(b.from, a.from) || ascending(a.workload, b.workload));
}

export const recommendations = defineReport({
  summary: `One plan for each workload: its faults, its free wins with their saving, and trade-offs to try. By default it replays the last ${WINDOW_DAYS} days of logs.`,
  options: queryOptions,
  tables: ["recommendations", "plans", "other_steps", "without_recommendation", "idle", "ruled_out"],
  thread: () => "replay",
  async run(ledger, query) {
    const { traffic, answer } = await loadPlans(ledger, query);
    return { ...answer, idle: await idleWorkloads(ledger, query, traffic.workloads) };
  },
});
