import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { Budgets } from "@/components/overview/budgets";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Badge } from "@/components/ui/badge";
import { Card, Columns } from "@/components/ui/card";
import { Field } from "@/components/ui/field";
import { Verdict } from "@/components/ui/prose";
import { shared } from "@/server/bridge";

export const metadata = { title: "Budgets" };

export default definePage({ path: "/settings/budgets", title: "Settings" }, async (view) => {
  const { budgets } = await view.ask("budgets");
  const webhook = view.canChange && (await shared.advisorLedger.act("showWebhook", {}));
  return (
    <>
      {budgets.length > 0 ? (
        <Budgets view={view} budgets={budgets} isEditable={view.canChange} />
      ) : (
        <Verdict>No budget is set.</Verdict>
      )}
      {webhook ? (
        <Columns>
          <Card title="Set a budget" about="Give a limit, a ceiling or both. The same name replaces a budget.">
            <ActionForm method="PUT" route="/budgets" submit="Save the budget">
              <Field label="Name" name="name" required />
              <Field label="Time zone of its months" name="tz" key={view.tz} defaultValue={view.tz} />
              <Field label="USD per month" name="monthly_usd" inputMode="decimal" />
              <Field label="Truncation ceiling, %" name="max_truncation_percent" inputMode="decimal" />
              <div className="sm:col-span-2">
                <Field
                  label="Filter (optional)"
                  name="filter"
                  placeholder="tag:team=search, role=advisor"
                  defaultValue={view.params.filter.join(", ")}
                />
              </div>
            </ActionForm>
          </Card>
          <Card
            title="Webhook"
            about="A Slack-compatible URL. It is told once a month at 80% of a limit, past it, and past a ceiling."
          >
            {webhook.host && (
              <p className="flex flex-wrap gap-x-3 wrap-anywhere">
                <span className="mr-auto">
                  Reports go to <b className="font-semibold">{webhook.host}</b>.
                </span>
                <ActionButton method="POST" route="/webhook/test">
                  Send a test
                </ActionButton>
                <ActionButton method="DELETE" route="/webhook" confirm="Remove the webhook?">
                  Remove
                </ActionButton>
              </p>
            )}
            {webhook.error && (
              <p>
                <Badge tone="bad">The latest alert is waiting: {webhook.error}</Badge>
              </p>
            )}
            <ActionForm method="PUT" route="/webhook" submit="Save the webhook" className="">
              <Field label="URL" name="url" type="url" required />
            </ActionForm>
          </Card>
        </Columns>
      ) : (
        <ReadOnly view={view} path="/settings/budgets" />
      )}
    </>
  );
});
