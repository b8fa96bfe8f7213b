import type { SearchParams } from "nuqs/server";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { Logo } from "@/components/shell/logo";
import { Code } from "@/components/ui/code";

export const metadata = { title: "Sign in" };

/** Only a path on this server, so that a link cannot send a visitor elsewhere after signing in. */
const OWN_PATH = /^\/(?:[a-z][a-z/-]*)?(?:\?.*)?$/;

export default async function SignIn({ searchParams }: { searchParams: Promise<SearchParams> }) {
  const { next } = await searchParams;
  return (
    <main className="mx-auto flex max-w-md flex-col gap-5 p-4 pt-24">
      <Logo />
      <section className="card flex flex-col gap-4 p-5">
        <h1 className="text-xl font-semibold">Sign in</h1>
        <ActionForm
          method="POST"
          route="/session"
          submit="Sign in"
          className=""
          thenGoTo={typeof next === "string" && OWN_PATH.test(next) ? next : "/"}
        >
          <FormField label="Token" name="token" type="password" autoComplete="current-password" required />
        </ActionForm>
      </section>
      <p className="text-muted">Ask an admin for a token, or make one on the server:</p>
      <Code label="the command">advisor-ledger token create NAME --scope read</Code>
    </main>
  );
}
