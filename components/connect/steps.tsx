"use client";

import { useState } from "react";
import { callApi, optionsOf } from "@/components/forms/call-api";
import { useTask } from "@/components/forms/use-task";
import { useParams } from "@/components/shell/use-params";
import { Code } from "@/components/ui/code";
import { Field } from "@/components/ui/field";
import type { Result } from "@/lib/admin";
import { type Connection, STACKS, type StackId } from "@/lib/ingest/connect/snippets";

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
  connection: Connection;
  /** An open server is offered no token, since its first would close it on the visitor. */
  token: "none" | "create" | "ask";
}

/** The name stands in the address, so that the page goes on waiting for that sender after a reload. */
export function SenderName({ name }: { name: string }) {
  const { setParams } = useParams("replace");
  const use = (text: string) => void setParams({ name: text.trim() || null });
  return (
    <form className="max-w-64" action={(form) => use(String(form.get("sender")))}>
      <Field
        label="Name of the service or laptop"
        name="sender"
        maxLength={100}
        defaultValue={name}
        onBlur={(event) => use(event.target.value)}
      />
    </form>
  );
}

export function Steps({ stack, connection, token }: Props) {
  const [created, setCreated] = useState<Created>();
  const steps = STACKS[stack].steps({
    ...connection,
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
