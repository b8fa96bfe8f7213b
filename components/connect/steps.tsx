"use client";

import { useState } from "react";
import { callApi, optionsOf } from "@/components/forms/call-api";
import { useTask } from "@/components/forms/use-task";
import { Code } from "@/components/ui/code";
import { Field } from "@/components/ui/field";
import type { Result } from "@/lib/admin";
import { STACKS, type StackId } from "@/lib/ingest/connect/snippets";

const TOKEN_TO_FILL_IN = "YOUR_INGEST_TOKEN";

type Created = Result<"createToken">;

function NewToken({ onCreated }: { onCreated(created: Created): void }) {
  const { run, isBusy, status } = useTask();
  return (
    <form
      className="flex flex-wrap items-end gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        const options = { ...optionsOf(event.currentTarget), scope: "ingest" };
        run(async () => void onCreated(await callApi<Created>("POST", "/tokens", options)));
      }}
    >
      <Field label="Name a token for it" name="name" placeholder="search-service" required />
      <button type="submit" className="button button-primary" disabled={isBusy}>
        Create the token
      </button>
      {status}
    </form>
  );
}

interface Props {
  stack: StackId;
  serverUrl: string;
  /** An open server is offered no token, since its first would close it on the visitor. */
  token: "none" | "create" | "ask";
}

export function Steps({ stack, serverUrl, token }: Props) {
  const [created, setCreated] = useState<Created>();
  const steps = STACKS[stack].steps({
    serverUrl,
    token: token === "none" ? undefined : (created?.token ?? TOKEN_TO_FILL_IN),
  });
  return (
    <>
      {token === "ask" && <p>Ask an admin for an ingest token, and put it in place of {TOKEN_TO_FILL_IN}.</p>}
      {token === "create" && !created && <NewToken onCreated={setCreated} />}
      {created && (
        <p role="status" className="font-medium wrap-anywhere">
          The token “{created.name}” is in the lines below, and can only send logs. Copy them now: it is not shown
          again.
        </p>
      )}
      <ol className="flex flex-col gap-4">
        {steps.map(({ instruction, code }, index) => (
          <li key={instruction} className="flex flex-col gap-1.5">
            <p className="wrap-anywhere">
              {steps.length > 1 && <span className="font-medium">{index + 1}. </span>}
              {instruction}
            </p>
            <Code label={`the lines of step ${index + 1}`}>{code}</Code>
          </li>
        ))}
      </ol>
    </>
  );
}
