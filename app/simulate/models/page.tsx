import { definePage } from "@/components/shell/page";
import { modelChoices } from "@/components/simulate/calculator";
import { ParamSelect } from "@/components/simulate/controls";
import { FromPlan, startOf } from "@/components/simulate/from-plan";
import { ReplayScope } from "@/components/simulate/replay-scope";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Facts, Method, Notes, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { leftOutNote } from "@/lib/analysis/simulate/notes";
import { describeError } from "@/lib/errors";
import { counted, dollars, pairName, withoutSign } from "@/lib/format";

export const metadata = { title: "Other models" };

const CHEAPER = {
  pair: <Badge tone="good">The pair</Badge>,
  advisor_alone: <Badge tone="warn">The advisor alone</Badge>,
};

export default definePage({ path: "/simulate/models", isScoped: true }, async (view) => {
  const { executor, advisor, batch } = view.params;
  const baseline = await view.ask("otherModels", startOf(view));
  // A refused pair is an answer too, and the controls must stay.
  const swap =
    !executor && !advisor && !batch
      ? undefined
      : await view.ask("otherModels", { ...startOf(view), executor, advisor, batch }).catch((error) => {
          if (describeError(error).code !== "refused") throw error;
          return describeError(error).message;
        });
  const choices: [string, string][] = [["", "The same as now"], ...(await modelChoices(view))];
  const answer = typeof swap === "object" ? swap : baseline;
  // A plan's swap starts from the rows that it changes, which may be one side of the pair only.
  const isOneSided = baseline.recommendation && !baseline.conclusive;
  const showsPairs = baseline.baselines.length > 0 && !isOneSided;
  const verdict = isOneSided && !swap ? "Choose a model to try." : answer.verdict;
  return (
    <>
      <FromPlan view={view} path="/simulate/models" of={baseline.recommendation} />
      <Verdict>{typeof swap === "string" ? swap : verdict}</Verdict>
      <ReplayScope of={{ ...answer, calls: answer.advisor_alone ? answer.calls : undefined }} />
      <Card title="The same tokens on other models">
        <div className="grid max-w-3xl gap-4 sm:grid-cols-3">
          {(baseline.has_executor || executor) && <ParamSelect param="executor" label="Executor" choices={choices} />}
          {(baseline.has_advisor || advisor) && <ParamSelect param="advisor" label="Advisor" choices={choices} />}
          <ParamSelect
            param="batch"
            label="Sent as"
            choices={[
              ["", "The same as now"],
              ["true", "Message Batches"],
            ]}
          />
        </div>
        {typeof swap === "object" && (
          <>
            <Facts facts={{ "Cost now": dollars(swap.logged_usd), "With this change": dollars(swap.cost_usd) }} />
            <Notes
              lines={[
                swap.invalid_responses > 0 &&
                  `The API would refuse the new pair in ${counted(swap.invalid_responses, "response")}, whose cost stays as it is.`,
                swap.not_covered_responses > 0 &&
                  `Anthropic has not said whether the new pair is allowed for ${counted(swap.not_covered_responses, "response")}.`,
                swap.unpriced_responses > 0 &&
                  `${counted(swap.unpriced_responses, "response")} used a model with no price, and that part is left out.`,
                Number(swap.saving_outside_api_usd) !== 0 &&
                  !swap.recommendation &&
                  `Of the difference, ${dollars(withoutSign(swap.saving_outside_api_usd))} lies in Claude Code or Managed Agents.`,
              ]}
            />
          </>
        )}
      </Card>
      {showsPairs && (
        <Card
          title="Each pair against its advisor alone"
          about={`A pair has to beat its advisor's model doing all the work${baseline.recommendation ? ", here in all of the workload's conversations" : ", in the conversations that consulted"}.`}
          csv={view.csv("/simulations/models", "baselines", startOf(view))}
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
              {
                head: "Cheaper",
                text: (row) => (row.cheaper ? CHEAPER[row.cheaper] : <Badge tone="unsure">Cannot tell</Badge>),
              },
              { head: "Pair", text: (row) => pairName(row.executor_model, row.advisor_model) },
              { head: "The pair cost", figure: (row) => dollars(row.pair_usd) },
              { head: "The advisor alone", figure: (row) => dollars(row.alone_usd) },
            ]}
          />
        </Card>
      )}
      <Notes lines={[...answer.warnings, leftOutNote(baseline.left_out)]} />
      <Method lines={[...new Set([...answer.assumptions, ...baseline.assumptions])]} />
    </>
  );
});
