import { ActionButton } from "@/components/forms/action-button";
import { TokenForm } from "@/components/settings/token-form";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Card } from "@/components/ui/card";
import { Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { timeName } from "@/lib/format";
import { shared } from "@/server/bridge";

export const metadata = { title: "Access" };

export default definePage({ path: "/settings/access", title: "Settings" }, async (view) => {
  if (!view.canChange) return <ReadOnly view={view} path="/settings/access" />;
  const { tokens } = await shared.advisorLedger.act("showTokens", {});
  return (
    <>
      <Verdict>
        {tokens.length
          ? "Every page and route needs a token."
          : "There is no token, so the server is open on this machine and closed to all others."}
      </Verdict>
      <Card title="Create a token" about="Once one exists, every request needs one. Only its hash is stored.">
        <TokenForm isFirst={tokens.length === 0} />
      </Card>
      {tokens.length > 0 && (
        <Card title="Tokens">
          <Table
            label="Tokens"
            rows={tokens}
            columns={[
              { head: "Name", text: (token) => token.name },
              { head: "Scope", text: (token) => token.scope },
              { head: "Created", text: (token) => timeName(token.created_at, view.tz) },
              {
                head: "Access",
                figure: ({ name }) => (
                  <ActionButton
                    key={name}
                    method="DELETE"
                    route="/tokens"
                    options={{ name }}
                    confirm={`Revoke "${name}"? ${name === view.visitor?.name ? "You are signed in with it." : "Whatever uses it stops at once."}`}
                  >
                    Revoke
                  </ActionButton>
                ),
              },
            ]}
          />
        </Card>
      )}
    </>
  );
});
