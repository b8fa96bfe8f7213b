import { ActionForm } from "@/components/forms/action-form";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { KnownTeams, MergeForm, RuleForm } from "@/components/teams/assign-form";
import { ForgetForm } from "@/components/teams/forget-form";
import { kindName, RuleList, UnassignedList, WorkspaceList } from "@/components/teams/lists";
import { Card, Columns } from "@/components/ui/card";
import { CsvField } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { Verdict } from "@/components/ui/prose";
import { dollars, periodName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { isTag } from "@/lib/usage/dimensions";
import { WORKSPACE } from "@/lib/usage/teams";

export const metadata = { title: "Teams" };

function verdictOn({ has_unassigned, unassigned_usd, cost_usd, from, to, filter }: Answer<"teams">) {
  const scope = [...(from || to ? [periodName(from, to)] : []), ...filter].join(" · ");
  const within = scope && ` (${scope})`;
  if (!has_unassigned)
    return cost_usd === "0" ? `There is no spend to assign yet${within}.` : `All spend has a team${within}.`;
  return unassigned_usd === null
    ? `Some unpriced spend has no team${within}.`
    : `${dollars(unassigned_usd)} of ${dollars(cost_usd)} has no team${within}.`;
}

const choices = (dimensions: string[]) => dimensions.map((name): [string, string] => [name, kindName(name)]);

export default definePage({ path: "/settings/teams" }, async (view) => {
  const answer = await view.ask("teams");
  const { rules, unassigned, has_unassigned, has_more_unassigned } = answer;
  const known = view.canChange ? (await view.ask("filterValues")).dimensions : [];
  const tags = known.map(({ dimension }) => dimension).filter(isTag);
  return (
    <>
      <Verdict>
        {verdictOn(answer)} <Link href={view.href("/statement")}>See the statement</Link>
      </Verdict>
      {has_unassigned && (
        <Card
          title="Unassigned"
          csv={unassigned.length > 0 ? view.csv("/teams", "unassigned") : undefined}
          about={
            unassigned.length === 0
              ? "It names no person, project or tag that a rule could go by. Import those logs again with a person or a tag."
              : `Assigning changes past months too.${has_more_unassigned ? " Only the costliest are listed; more follow as you assign these." : ""}`
          }
        >
          {unassigned.length > 0 && <UnassignedList view={view} rows={unassigned} />}
        </Card>
      )}
      {answer.unassigned_workspaces.length > 0 && (
        <Card title="Workspaces of the bill" about="A team that owns one is charged what it was billed, logged or not.">
          <WorkspaceList view={view} names={answer.unassigned_workspaces} />
        </Card>
      )}
      <Card
        title="Rules"
        csv={rules.length > 0 ? view.csv("/teams", "rules") : undefined}
        about="A team named in the log wins, unless it has been merged. Otherwise the latest rule that matches decides."
      >
        {rules.length > 0 ? <RuleList view={view} rules={rules} /> : <p>There are no rules yet.</p>}
      </Card>
      {view.canChange ? (
        <>
          <KnownTeams teams={answer.teams} />
          <Card
            title="Add a rule"
            about="When someone moves, give the day. Their earlier spend stays with the old team."
          >
            <RuleForm kinds={choices(["user", "project", ...tags, WORKSPACE])} />
          </Card>
          <Columns>
            <Card
              title="Import people"
              about="A CSV with the columns user and team. A column named from can give the day of a move."
            >
              <ActionForm method="POST" route="/teams" submit="Import the file" className="">
                <CsvField />
              </ActionForm>
            </Card>
            <Card title="Merge two teams" about="For one team under two names, such as Search and search.">
              <MergeForm />
            </Card>
          </Columns>
          <Card
            title="Forget a person or a customer"
            about="The name is erased from the store and dropped from later imports. The spend stays, with its team."
          >
            <ForgetForm
              kinds={choices(["user", ...tags, "project", "branch", "team", "conversation", "score", "workspace"])}
            />
          </Card>
        </>
      ) : (
        <ReadOnly view={view} path="/settings/teams" />
      )}
    </>
  );
});
