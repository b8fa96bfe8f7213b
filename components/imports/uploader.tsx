"use client";

import clsx from "clsx";
import { fromEvent } from "file-selector";
import { Upload } from "lucide-react";
import { type ChangeEvent, type FormEvent, useState } from "react";
import { optionsOf } from "@/components/forms/call-api";
import { Field } from "@/components/ui/field";
import { foundNothing } from "@/lib/ingest/summary";
import { useUpload } from "./uploads";

function Picker({ label, isFolder }: { label: string; isFolder?: boolean }) {
  const { send, isBusy } = useUpload();
  function pick(event: ChangeEvent<HTMLInputElement>) {
    send(fromEvent(event));
    event.target.value = "";
  }
  return (
    <label
      className={clsx(
        "button cursor-pointer outline-offset-2 outline-link has-focus-visible:outline-2 has-disabled:opacity-50",
        !isFolder && "button-primary",
      )}
    >
      {label}
      <input
        type="file"
        multiple
        className="sr-only"
        disabled={isBusy}
        onChange={pick}
        {...(isFolder && { webkitdirectory: "" })}
      />
    </label>
  );
}

function PastedJson() {
  const { send, isBusy } = useUpload();
  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const summary = await send(Promise.resolve([new File([String(new FormData(form).get("text"))], "pasted JSON")]));
    // Text that was not all taken stays, so that it can be corrected.
    if (summary && !foundNothing(summary) && summary.rejected_count === 0) form.reset();
  }
  return (
    <details>
      <summary className="font-medium">Paste JSON instead</summary>
      <form className="mt-2 flex flex-col items-start gap-2" onSubmit={submit}>
        <textarea
          name="text"
          required
          rows={6}
          aria-label="JSON to import"
          spellCheck={false}
          className="input h-auto py-2 font-mono text-[13px]"
        />
        <button type="submit" className="button" disabled={isBusy}>
          Import this
        </button>
      </form>
    </details>
  );
}

/** Its values stay in sight while it is collapsed, since the next upload gets them. */
function ImportDefaults() {
  const { defaultsForm } = useUpload();
  const [filledIn, setFilledIn] = useState("");
  return (
    <details>
      <summary className="font-medium">
        <span>Fill in what the logs lack</span>
        {filledIn && <span className="ml-3 font-normal text-warn wrap-anywhere">The next upload gets {filledIn}</span>}
      </summary>
      <form
        ref={defaultsForm}
        autoComplete="off"
        className="mt-2 grid gap-3 sm:grid-cols-2 lg:grid-cols-5"
        onChange={(event) => setFilledIn(Object.values(optionsOf(event.currentTarget)).flat().join(", "))}
        onReset={() => setFilledIn("")}
      >
        <Field label="Person" name="user" />
        <Field label="Tags" name="tag" placeholder="team=search, env=prod" />
        <Field label="Executor model" name="model" placeholder="claude-sonnet-5-5" />
        <Field label="Time" name="at" placeholder="2026-11-02T10:00:00Z" />
        <Field label="Conversation" name="conversation" />
      </form>
    </details>
  );
}

/** The ways to choose logs. The frame of the page takes drops, and shows how the upload goes. */
export function Uploader() {
  return (
    <>
      <div className="flex min-h-48 flex-col items-center justify-center gap-3 rounded-xl border-2 border-dashed border-line p-5 text-center">
        <Upload aria-hidden className="size-6 text-muted" />
        <p className="font-medium">Drop log files or a folder anywhere on the page</p>
        <div className="flex flex-wrap justify-center gap-2">
          <Picker label="Choose files" />
          <Picker label="Choose a folder" isFolder />
        </div>
        <p className="max-w-xl text-[13px] text-muted">
          API responses, your app's own log, Claude Code transcripts, AI SDK, LangChain or Bedrock logs, HAR files or
          OpenTelemetry exports, zipped or not. No prompt, answer or advice text is stored.
        </p>
      </div>
      <PastedJson />
      <ImportDefaults />
    </>
  );
}
