import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { Budgets } from "@/components/overview/budgets";
import { BudgetControls } from "@/components/settings/budget-controls";
import { BudgetForm } from "@/components/settings/budget-form";
import { DigestForm } from "@/components/settings/digest-form";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Badge } from "@/components/ui/badge";
import { Card, Columns } from "@/components/ui/card";
import { Verdict } from "@/components/ui/prose";
import { shared } from "@/server/bridge";

export const metadata = { title: "Budgets and alerts" };

export default definePage({ path: "/settings/budgets" }, async (view) => {
  const { budgets } = await view.ask("budgets");
  const webhook = view.canChange && (await shared.advisorLedger.act("showWebhook", {}));
  const known = webhook ? (await shared.advisorLedger.ask("filterValues", {})).dimensions : [];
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
      {webhook ? (
        <Columns>
          <Card
            title="Add a budget"
            about="Give a monthly limit, a ceiling on how much advice may be cut off, or both."
          >
            <BudgetForm known={known} start={{ filter: view.params.filter, tz: view.tz }} />
          </Card>
          <Card
            title="Webhook"
            about="A Slack-compatible URL. It gets each anomaly, a weekly digest, and alerts at 80% and 100% of a budget or when truncation passes its ceiling."
          >
            {webhook.host && (
              <p className="flex flex-wrap gap-x-3 wrap-anywhere">
                <span className="mr-auto">
                  Alerts go to <b className="font-semibold">{webhook.host}</b>.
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
                <Badge tone="bad">An alert was not sent. {webhook.error}</Badge>{" "}
                {webhook.will_retry
                  ? "It will be tried again."
                  : "It will be sent once a test succeeds, or you save another URL."}
              </p>
            )}
            <ActionForm method="PUT" route="/webhook" submit="Save the webhook" className="">
              <FormField label="URL" name="url" type="url" required />
            </ActionForm>
            {webhook.host && <DigestForm schedule={webhook.digest} />}
          </Card>
        </Columns>
      ) : (
        <ReadOnly view={view} path="/settings/budgets" />
      )}
    </>
  );
});
