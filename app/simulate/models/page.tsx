import { definePage } from "@/components/shell/page";
import { modelChoices } from "@/components/simulate/calculator";
import { ParamSelect } from "@/components/simulate/controls";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Facts, Notes, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { leftOutNote } from "@/lib/analysis/simulate/notes";
import { describeError } from "@/lib/errors";
import { counted, dollars, pairName, UNKNOWN } from "@/lib/format";

export const metadata = { title: "Other models" };

const CHEAPER = {
  pair: <Badge tone="good">The pair</Badge>,
  advisor_alone: <Badge tone="warn">The advisor alone</Badge>,
};

export default definePage({ path: "/simulate/models", title: "Simulate", isScoped: true }, async (view) => {
  const { executor, advisor } = view.params;
  const baseline = await view.ask("otherModels");
  // A refused pair is an answer too, and the controls must stay.
  const swap =
    !executor && !advisor
      ? undefined
      : await view.ask("otherModels", { executor, advisor }).catch((error) => {
          if (describeError(error).code !== "refused") throw error;
          return describeError(error).message;
        });
  const choices: [string, string][] = [["", "As logged"], ...(await modelChoices(view))];
  return (
    <>
      <Verdict>{baseline.verdict}</Verdict>
      {baseline.baselines.length > 0 && (
        <Card
          title="Each pair against its advisor alone"
          about="The baseline that a pair has to beat, in the conversations that consulted."
          csv={view.csv("/simulations/models", "baselines")}
        >
          <Table
            label="Pairs against the advisor alone"
            rows={baseline.baselines}
            columns={[
              {
                head: "Team or project",
                text: (row) => (
                  <Link className="quiet-link" href={view.narrowed("/simulate/models", row.filter)}>
                    {row.team}
                  </Link>
                ),
              },
              { head: "Cheaper", text: (row) => (row.cheaper ? CHEAPER[row.cheaper] : UNKNOWN) },
              { head: "Pair", text: (row) => pairName(row.executor_model, row.advisor_model) },
              { head: "The pair cost", figure: (row) => dollars(row.pair_usd) },
              { head: "The advisor alone", figure: (row) => dollars(row.alone_usd) },
            ]}
          />
          <Notes lines={[...baseline.warnings, leftOutNote(baseline.left_out), ...baseline.assumptions]} />
        </Card>
      )}
      <Card title="The same tokens on other models">
        <div className="grid max-w-xl grid-cols-2 gap-4">
          <ParamSelect param="executor" label="Executor" choices={choices} />
          <ParamSelect param="advisor" label="Advisor" choices={choices} />
        </div>
        {typeof swap === "string" && (
          <p role="alert">
            <Badge tone="bad">{swap}</Badge>
          </p>
        )}
        {typeof swap === "object" && (
          <>
            <Verdict>{swap.verdict}</Verdict>
            <Facts
              facts={{ "Spend, as logged": dollars(swap.logged_usd), "On these models": dollars(swap.cost_usd) }}
            />
            <Notes
              lines={[
                ...swap.warnings,
                swap.invalid_responses > 0 &&
                  `The API would refuse the new pair in ${counted(swap.invalid_responses, "response")}, whose cost stays as logged.`,
                swap.not_covered_responses > 0 &&
                  `No source says whether the new pair is valid for ${counted(swap.not_covered_responses, "response")}.`,
                swap.unpriced_responses > 0 &&
                  `What is unpriced in ${counted(swap.unpriced_responses, "response")} is left out.`,
                Number(swap.saving_outside_api_usd) !== 0 &&
                  `Of the saving, ${dollars(swap.saving_outside_api_usd)} lies in Claude Code or Managed Agents.`,
                swap.assumptions[0],
              ]}
            />
          </>
        )}
      </Card>
    </>
  );
});
