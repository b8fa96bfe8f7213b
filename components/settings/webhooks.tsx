import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { SelectField } from "@/components/ui/field";
import type { Result } from "@/lib/admin";
import { DigestForm } from "./digest-form";

interface Props {
  webhook: Result<"showWebhook">;
  teams: string[];
  budgets: string[];
}

const orNone = (names: string[]): [string, string][] => [
  ["", "—"],
  ...names.map((name): [string, string] => [name, name]),
];

export function Webhooks({ webhook, teams, budgets }: Props) {
  const all = [
    ...(webhook.host ? [{ whose: "Alerts", host: webhook.host, options: {} }] : []),
    ...webhook.own.map(({ owner, name, host }) => ({
      whose: `Alerts of the ${owner} ${name}`,
      host,
      options: { [owner]: name },
    })),
  ];
  return (
    <Card
      title="Webhooks"
      about="A URL from Slack, Teams or Discord. An alert goes to its budget's webhook, or else its team's, or else the main one, which also gets the weekly digest."
    >
      {all.map(({ whose, host, options }) => (
        <p key={whose} className="flex flex-wrap gap-x-3 wrap-anywhere">
          <span className="mr-auto">
            {whose} go to <b className="font-semibold">{host}</b>.
          </span>
          <ActionButton method="POST" route="/webhook/test" options={options}>
            Send a test
          </ActionButton>
          <ActionButton method="DELETE" route="/webhook" options={options} confirm="Remove the webhook?">
            Remove
          </ActionButton>
        </p>
      ))}
      {webhook.error && (
        <p>
          <Badge tone="bad">An alert was not sent. {webhook.error}</Badge>{" "}
          {webhook.will_retry
            ? "It will be tried again."
            : "It will be sent once a test succeeds, or you save another URL."}
        </p>
      )}
      <ActionForm method="PUT" route="/webhook" submit="Save the webhook">
        <div className="col-span-full">
          <FormField label="URL" name="url" type="url" required />
        </div>
        {teams.length > 0 && <SelectField label="Only for the team" name="team" choices={orNone(teams)} />}
        {budgets.length > 0 && <SelectField label="Only for the budget" name="budget" choices={orNone(budgets)} />}
      </ActionForm>
      {webhook.host && <DigestForm schedule={webhook.digest} />}
    </Card>
  );
}
