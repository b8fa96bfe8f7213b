"use client";

import { useRouter } from "next/navigation";
import { useRef, useState } from "react";
import { callApi, optionsOf } from "@/components/forms/call-api";
import { FormField, Problems, sortOutcome } from "@/components/forms/form-field";
import { Status, useTask } from "@/components/forms/use-task";
import { Code } from "@/components/ui/code";
import { SelectField } from "@/components/ui/field";
import type { Result } from "@/lib/admin";

const SCOPES: [string, string][] = [
  ["ingest", "ingest: only send logs"],
  ["read", "read: pages and reports"],
  ["admin", "admin: everything"],
];

/** The first token closes the server, so it is an admin's, and this browser is signed in with it at once. */
export function TokenForm({ isFirst }: { isFirst: boolean }) {
  const router = useRouter();
  const { run, isBusy, outcome } = useTask();
  const element = useRef<HTMLFormElement>(null);
  const { problems, rest } = sortOutcome(outcome, element.current);
  const [created, setCreated] = useState<Result<"createToken">>();
  return (
    <form
      ref={element}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        run(async () => {
          const result = await callApi<Result<"createToken">>("POST", "/tokens", optionsOf(form));
          setCreated(result);
          if (isFirst) await callApi("POST", "/session", { token: result.token });
          form.reset();
          router.refresh();
          return undefined;
        });
      }}
    >
      <div className="grid items-start gap-3 sm:grid-cols-2 lg:grid-cols-[1fr_1fr_1fr_1fr_auto]">
        <Problems value={problems}>
          <FormField label="Name" name="name" required />
          <FormField label="For one person (optional)" name="user" />
          <FormField label="Reads only (optional)" name="filter" placeholder="team=search" />
        </Problems>
        <SelectField key={String(isFirst)} label="Scope" name="scope" choices={isFirst ? SCOPES.slice(-1) : SCOPES} />
        <button type="submit" className="button button-primary sm:mt-6" disabled={isBusy}>
          Create the token
        </button>
      </div>
      {rest && <Status {...rest} />}
      {created && (
        <div role="status" className="flex max-w-2xl flex-col gap-1.5">
          <p className="font-medium wrap-anywhere">Copy the token “{created.name}” now. It is not shown again.</p>
          <Code label="the token">{created.token}</Code>
        </div>
      )}
    </form>
  );
}
