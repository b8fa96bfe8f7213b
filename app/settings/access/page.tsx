import { ActionButton } from "@/components/forms/action-button";
import { AuditLog } from "@/components/settings/audit-log";
import { TokenForm } from "@/components/settings/token-form";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Card } from "@/components/ui/card";
import { Facts, Verdict } from "@/components/ui/prose";
import { signInSettingsIn } from "@/lib/admin/access/people";
import { filterName, listed, timeName } from "@/lib/format";

export const metadata = { title: "Access" };

export default definePage({ path: "/settings/access" }, async (view) => {
  if (!view.canChange) return <ReadOnly view={view} path="/settings/access" />;
  const { tokens, closed } = await view.show("showTokens");
  const signIn = signInSettingsIn(process.env);
  return (
    <>
      <Verdict>
        {closed
          ? `Every page and route needs a token${signIn ? ", or a sign-in" : ""}.`
          : "There is no token, so the server is open on this machine and closed to all others."}
      </Verdict>
      {signIn && (
        <Card title="Who may sign in" about="This is set in the server's environment. Nobody else gets in.">
          <Facts
            facts={{
              Provider: new URL(signIn.issuer).host,
              Admins: signIn.admins.join(", ") || "Nobody",
              Readers: signIn.readers.join(", ") || "Nobody",
              "Readers of a team":
                signIn.teamReaders.map(({ entry, team }) => `${entry} → ${team}`).join(", ") || "Nobody",
              "Readers of their own usage": signIn.ownReaders.join(", ") || "Nobody",
            }}
          />
        </Card>
      )}
      <Card
        title="Create a token"
        about={
          closed
            ? "Give it the least scope that does its job. Only its hash is stored."
            : "Once there is a token, everyone must sign in, so the first is an admin's. Only its hash is stored."
        }
      >
        <TokenForm isFirst={!closed} />
      </Card>
      {tokens.length > 0 && (
        <Card title="Tokens">
          <ul aria-label="Tokens" className="-mb-2">
            {tokens.map(({ name, scope, user, filter, created_at }) => (
              <li
                key={name}
                className="flex flex-wrap items-baseline justify-between gap-x-4 border-t border-line py-2"
              >
                <span className="min-w-0 flex-1 wrap-anywhere">
                  <b className="font-medium">{name}</b>{" "}
                  <span className="block text-[13px] text-muted">
                    {scope}
                    {filter.length > 0
                      ? ` · only ${listed(filter.map((one) => filterName(one)))}`
                      : user && ` · for ${user}`}{" "}
                    · created {timeName(created_at, view.tz)}
                  </span>
                </span>
                {scope === "admin" && tokens.filter((token) => token.scope === "admin").length === 1 ? (
                  <span className="text-[13px] text-muted">The only admin token</span>
                ) : (
                  <ActionButton
                    method="DELETE"
                    route="/tokens"
                    options={{ name }}
                    confirm={`Revoke "${name}"? ${name === view.visitor?.name ? "You are signed in with it." : "Whatever uses it stops at once."}`}
                  >
                    Revoke
                  </ActionButton>
                )}
              </li>
            ))}
          </ul>
        </Card>
      )}
      <AuditLog view={view} />
    </>
  );
});
