import type { View } from "@/components/shell/view";
import { ParamSelect } from "@/components/simulate/controls";
import { Card } from "@/components/ui/card";
import { CaptionedCode } from "@/components/ui/code";
import { Notes, Verdict } from "@/components/ui/prose";
import { windowName } from "@/lib/analysis/plans";
import { count, dollars } from "@/lib/format";

/** The experiment to run before there are scores. It needs a workload with an advisor. */
export async function Experiment({ view }: { view: View }) {
  const { workload, workloads, window, tasks, difference, cost_usd, arms } = await view.ask("experiment", {
    workload: view.params.workload,
  });
  if (!workload)
    return (
      <Notes
        lines={[
          `No workload has priced advice in ${windowName(window)}. Choose a period in which one has, to see the experiment that would test it.`,
        ]}
      />
    );
  return (
    <Card title="The experiment that would tell" csv={view.csv("/experiment", "arms", { workload: workload.id })}>
      <ParamSelect
        param="workload"
        label="Workload"
        value={workload.id}
        choices={workloads.map(({ id, name }) => [id, name])}
      />
      <Verdict>
        Run the same {count(tasks)} tasks in each of these arms, and score them. That tells a difference of{" "}
        {difference * 100} points, and should cost about {dollars(cost_usd)}.
      </Verdict>
      <div className="grid gap-x-6 gap-y-4 lg:grid-cols-3">
        {arms.map(({ arm, where, request, cost_usd }) => (
          <div key={arm} className="flex min-w-0 flex-col gap-1 wrap-anywhere">
            <h3 className="font-semibold">
              {arm} <span className="font-normal text-muted">· {dollars(cost_usd)}</span>
            </h3>
            <CaptionedCode caption={where} label={`the request for ${arm}`}>
              {request}
            </CaptionedCode>
          </div>
        ))}
      </div>
      <Notes
        lines={[
          `A task is priced as this workload's mean conversation in ${windowName(window)}, with the same tokens on each model. Low effort will probably use fewer.`,
        ]}
      />
    </Card>
  );
}
