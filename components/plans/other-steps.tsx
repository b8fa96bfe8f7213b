import { ActionButton } from "@/components/forms/action-button";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Table, Under } from "@/components/ui/table";
import { effectOf, STATE_NAMES } from "@/lib/analysis/plans";
import { count, sentences } from "@/lib/format";
import type { Step } from "./step";

const ROWS_SHOWN = 50;
const ORDER = ["set_aside", "done", "too_small"];

/** The steps that are in no plan: done, set aside or too small. */
export function OtherSteps({ view, steps }: { view: View; steps: Step[] }) {
  if (steps.length === 0) return null;
  return (
    <Card
      title="Done, set aside or too small"
      about={sentences(
        steps.some(({ state }) => state === "too_small") &&
          "A step is too small if it saves under 5% of the spend that it changes, or rests on too few requests.",
        steps.length > ROWS_SHOWN && `The first ${ROWS_SHOWN} of ${count(steps.length)}.`,
      )}
      csv={view.csv("/recommendations", "other_steps")}
    >
      <Table
        label="Steps that are in no plan"
        rows={steps.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)).slice(0, ROWS_SHOWN)}
        columns={[
          {
            head: "Step",
            prose: (step) => (
              <span id={step.id}>
                {step.title}
                <Under>{step.workload}</Under>
              </span>
            ),
          },
          {
            head: "State",
            prose: ({ id, state, set_aside_reason }) => (
              <>
                {state === "done" ? <Badge tone="good">{STATE_NAMES.done}</Badge> : STATE_NAMES[state]}{" "}
                {state === "set_aside" && view.canChange && (
                  <ActionButton method="DELETE" route="/set-aside" options={{ id }}>
                    Reopen
                  </ActionButton>
                )}
                <Under>{set_aside_reason}</Under>
              </>
            ),
          },
          {
            head: "Would have saved",
            figure: (step) => (effectOf(step)?.saves ? effectOf(step)?.logged : "None"),
          },
        ]}
      />
    </Card>
  );
}
