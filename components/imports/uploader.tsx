"use client";

import clsx from "clsx";
import { type FileWithPath, fromEvent } from "file-selector";
import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ChangeEvent, useRef, useState } from "react";
import { optionsOf } from "@/components/forms/call-api";
import { useTask } from "@/components/forms/use-task";
import { Badge } from "@/components/ui/badge";
import { Field } from "@/components/ui/field";
import { percent } from "@/lib/format";
import { describeCounts, foundNothing } from "@/lib/ingest/summary";
import { sendFiles, type Uploaded } from "./send-files";
import { Problems } from "./summary";

const REJECTIONS_SHOWN = 10;

function Picker({
  label,
  isFolder,
  onChange,
}: {
  label: string;
  isFolder?: boolean;
  onChange(event: ChangeEvent<HTMLInputElement>): void;
}) {
  return (
    <label
      className={clsx(
        "button cursor-pointer outline-offset-2 outline-link has-focus-visible:outline-2",
        !isFolder && "button-primary",
      )}
    >
      {label}
      <input type="file" multiple className="sr-only" onChange={onChange} {...(isFolder && { webkitdirectory: "" })} />
    </label>
  );
}

/** On a first run the page around it gives way to the figures, so a clean import opens Overview and any other waits to be read. */
export function Uploader({ thenOpenOverview }: { thenOpenOverview?: boolean }) {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  const given = useRef<HTMLFormElement>(null);
  const [isOver, setOver] = useState(false);
  const [progress, setProgress] = useState(0);
  const [uploaded, setUploaded] = useState<Uploaded>();

  function upload(chosen: Promise<unknown[]>) {
    if (isBusy) return;
    setUploaded(undefined);
    setProgress(0);
    run(async () => {
      const files = (await chosen) as FileWithPath[];
      if (files.length === 0) throw new Error("There is no file in that.");
      const summary = await sendFiles(files, optionsOf(given.current as HTMLFormElement), setProgress);
      setUploaded(summary);
      if (!thenOpenOverview) router.refresh();
      else if (!foundNothing(summary) && summary.rejected_count + summary.notices.length === 0) location.assign("/");
      return undefined;
    });
  }

  function pick(event: ChangeEvent<HTMLInputElement>) {
    upload(fromEvent(event));
    event.target.value = "";
  }

  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the buttons inside do the same for the keyboard. */}
      <div
        className={clsx(
          "flex min-h-48 flex-col items-center justify-center gap-3 rounded-xl border-2 border-dashed p-5 text-center",
          isOver ? "border-link bg-link/5" : "border-line",
        )}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          upload(fromEvent(event));
        }}
      >
        {isBusy ? (
          <label className="flex w-full max-w-sm flex-col gap-2 font-medium">
            {progress < 1 ? `Importing, ${percent(progress)}` : "Storing the last of it…"}
            <progress
              className="h-2 w-full appearance-none overflow-hidden rounded-full bg-line [&::-moz-progress-bar]:bg-link [&::-webkit-progress-bar]:bg-line [&::-webkit-progress-value]:bg-link"
              value={progress}
            />
          </label>
        ) : (
          <>
            <Upload aria-hidden className="size-6 text-muted" />
            <p className="font-medium">Drop log files or a folder here</p>
            <div className="flex flex-wrap justify-center gap-2">
              <Picker label="Choose files" onChange={pick} />
              <Picker label="Choose a folder" isFolder onChange={pick} />
            </div>
            <p className="max-w-xl text-[13px] text-muted">
              API responses, saved streams, batch results, your app's own log or Claude Code transcripts: as JSON, JSON
              Lines, gzip or zip. No prompt, answer or advice text is stored.
            </p>
          </>
        )}
      </div>
      {status}
      {uploaded && !isBusy && (
        <>
          <p role="status">
            <Badge tone={foundNothing(uploaded) ? "bad" : uploaded.rejected_count ? "warn" : "good"}>
              {foundNothing(uploaded) ? "No response was found." : describeCounts(uploaded)}
            </Badge>{" "}
            {!foundNothing(uploaded) && (
              <a className="link" href="/">
                Open Overview
              </a>
            )}
          </p>
          <Problems summary={uploaded} most={REJECTIONS_SHOWN} />
        </>
      )}
      <details>
        <summary className="font-medium">Paste JSON instead</summary>
        <form
          className="mt-2 flex flex-col items-start gap-2"
          action={(form) => upload(Promise.resolve([new File([String(form.get("text"))], "pasted JSON")]))}
        >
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
      <details>
        <summary className="font-medium">Fill in what the logs lack</summary>
        <form ref={given} className="mt-2 grid gap-3 sm:grid-cols-2 lg:grid-cols-4">
          <Field label="Tags" name="tag" placeholder="team=search, env=prod" />
          <Field label="Executor model" name="model" placeholder="claude-sonnet-5-5" />
          <Field label="Time" name="at" placeholder="2026-11-02T10:00:00Z" />
          <Field label="Conversation" name="conversation" />
        </form>
      </details>
    </>
  );
}
