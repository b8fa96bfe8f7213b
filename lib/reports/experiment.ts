import type { Scenario } from "@/lib/analysis/replay";
import { callsIn, costUnder, passesIn, sumsOf } from "@/lib/analysis/replay";
import { modelName, pairName } from "@/lib/format";
import { divide, sumMoney, usd } from "@/lib/usage/pricing/money";
import { usualTool } from "./call-fields";
import { loadWindow } from "./replay";
import { defineReport } from "./report";
import { choose, workloadOptions } from "./simulator";

const DIFFERENCE = 0.1;

export const experiment = defineReport({
  summary:
    "The experiment that would show whether a workload's advisor is worth it: its three arms, its tasks and their cost.",
  options: workloadOptions,
  tables: ["arms"],
  thread: () => "replay",
  async run(ledger, { workload: asked, ...query }) {
    const { traffic, fields } = await loadWindow(ledger, query);
    const { chosen, workloads } = choose(
      traffic.workloads.filter(
        ({ id, groups }) =>
          id.executor && id.advisor && [callsIn(groups), passesIn(groups)].every((side) => sumsOf(side).cost() > 0n),
      ),
      asked,
      "has no priced advice",
    );
    const { armsToRun, tasksToTell } = await import("@/lib/analysis/success");
    const tasks = tasksToTell(DIFFERENCE, 3);
    const { id, groups = [], conversations = 1 } = chosen?.workload ?? {};
    const costOf = (scenario: Scenario) => divide(costUnder(groups, scenario)[0] * BigInt(tasks), conversations);
    const [executor, advisor] = [id?.executor as string, id?.advisor as string];
    const tool = usualTool(advisor, callsIn(groups));
    const [pair, executorAlone, advisorAlone] = id ? armsToRun(id.owner.source, executor, tool) : [];
    const arms = [
      pair && { arm: pairName(executor, advisor), ...pair, cost: costOf({}) },
      executorAlone && { arm: `${modelName(executor)} alone`, ...executorAlone, cost: costOf({ alone: "executor" }) },
      advisorAlone && {
        arm: `${modelName(advisor)} alone${advisorAlone.effort ? ", at low effort" : ""}`,
        ...advisorAlone,
        cost: costOf({ alone: "advisor" }),
      },
    ].filter((arm) => arm !== undefined);
    return {
      ...fields,
      workloads,
      workload: chosen ? { id: chosen.id, name: chosen.name } : null,
      difference: DIFFERENCE,
      /** In each arm, to tell that difference in success four times in five. */
      tasks,
      cost_usd: chosen ? usd(sumMoney(arms, ({ cost }) => cost)) : null,
      arms: arms.map(({ arm, where, request, cost }) => ({ arm, where, request, cost_usd: usd(cost) })),
    };
  },
});
