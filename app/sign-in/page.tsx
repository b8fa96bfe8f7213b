import type { SearchParams } from "nuqs/server";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { Logo } from "@/components/shell/logo";
import { Badge } from "@/components/ui/badge";
import { Code } from "@/components/ui/code";
import { signInSettingsIn } from "@/lib/admin/access/people";
import { ownPath, SIGN_IN_PROBLEMS } from "@/lib/admin/access/sign-in";

export const metadata = { title: "Sign in" };

export default async function SignIn({ searchParams }: { searchParams: Promise<SearchParams> }) {
  const params = await searchParams;
  const next = ownPath(params.next);
  const problem = Object.entries(SIGN_IN_PROBLEMS).find(([key]) => key === params.problem)?.[1];
  const hasProvider = Boolean(signInSettingsIn(process.env));
  // A provider would otherwise send the refused account straight back.
  const asksAgain = ["not_allowed", "unverified", "too_many_groups"].includes(String(params.problem));
  const withToken = (
    <ActionForm method="POST" route="/session" submit="Sign in" className="" thenGoTo={next}>
      <FormField label="Token" name="token" type="password" autoComplete="current-password" required />
    </ActionForm>
  );
  return (
    <main className="mx-auto flex max-w-md flex-col gap-5 p-4 pt-24">
      <Logo />
      <section className="card flex flex-col gap-4 p-5">
        <h1 className="text-xl font-semibold">Sign in</h1>
        {problem && (
          <p role="alert">
            <Badge tone="bad">{problem}</Badge>
          </p>
        )}
        {hasProvider ? (
          <>
            <a
              className="button button-primary justify-center"
              href={`/sign-in/start?${new URLSearchParams({ next, ...(asksAgain && { again: "yes" }) })}`}
            >
              Continue with your work account
            </a>
            <details>
              <summary className="cursor-pointer text-muted">Use a token instead</summary>
              <div className="pt-3">{withToken}</div>
            </details>
          </>
        ) : (
          withToken
        )}
      </section>
      {!hasProvider && (
        <>
          <p className="text-muted">Ask an admin for a token, or make one on the server:</p>
          <Code label="the command">advisor-ledger token create NAME --scope read</Code>
        </>
      )}
    </main>
  );
}
