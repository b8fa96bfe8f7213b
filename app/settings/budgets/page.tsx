import { Budgets } from "@/components/overview/budgets";
import { BudgetControls } from "@/components/settings/budget-controls";
import { BudgetForm } from "@/components/settings/budget-form";
import { LimitEvents } from "@/components/settings/limit-events";
import { Webhooks } from "@/components/settings/webhooks";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Card, Columns } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Verdict } from "@/components/ui/prose";

export const metadata = { title: "Budgets and alerts" };

export default definePage({ path: "/settings/budgets" }, async (view) => {
  const { budgets, conversation_limits: own } = await view.ask("budgets");
  const webhook = view.canChange && (await view.show("showWebhook"));
  const known = webhook ? (await view.ask("filterValues")).dimensions : [];
  // A runaway's link fills the form in.
  const { filter, name, cap } = view.params;
  const start = {
    ...{ filter, tz: view.tz, name: name ?? undefined },
    ...(cap && { monthly_usd: cap, each: "conversation", on_limit: "stop" as const }),
  };
  return (
    <>
      {budgets.length > 0 ? (
        <Budgets
          view={view}
          budgets={budgets}
          controls={(budget) => webhook && <BudgetControls budget={budget} known={known} />}
        />
      ) : (
        <Verdict>No budget is set.</Verdict>
      )}
      {own.latest.length > 0 && (
        <Card title="Senders' own limits on conversations" about="What they did in the last 28 days.">
          <LimitEvents view={view} events={own} />
        </Card>
      )}
      {webhook ? (
        <Columns>
          <Card
            id="add"
            title="Add a budget"
            about={
              <>
                Every budget sends alerts. To stop anything, a middleware or proxy must{" "}
                <Link href={view.href("/connect#limits")}>enforce it</Link>.
              </>
            }
          >
            <BudgetForm known={known} start={start} />
          </Card>
          <Webhooks
            webhook={webhook}
            teams={known.find(({ dimension }) => dimension === "team")?.values ?? []}
            budgets={budgets.map(({ name }) => name)}
          />
        </Columns>
      ) : (
        <ReadOnly view={view} path="/settings/budgets" />
      )}
    </>
  );
});
