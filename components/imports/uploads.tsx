"use client";

import type { FileWithPath } from "file-selector";
import { usePathname, useRouter } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useRef, useState } from "react";
import { optionsOf } from "@/components/forms/call-api";
import { counted } from "@/lib/format";
import type { ImportedScores } from "@/lib/ingest/scores/import-scores";
import { foundNothing } from "@/lib/ingest/summary";
import { CutOff, isInFolder, sendFiles, type Uploaded } from "./send-files";
import { routeFor, sendTable } from "./send-table";

type Summary = Uploaded | ImportedScores | { message: string };

type Upload =
  { step: "sending"; progress: number; cancel(): void } | { step: "ended"; summaries: Summary[]; failure?: string };

const correctionQuestion = (alike: number) =>
  `${counted(alike, "response")} without an id came before, under another time. Is this time a correction? OK moves the spend to it. Cancel counts both.`;

function useUploadState() {
  const router = useRouter();
  const path = usePathname();
  const [upload, setUpload] = useState<Upload>();
  /** The form "Fill in what the logs lack", on the pages that have it. */
  const defaultsForm = useRef<HTMLFormElement>(null);
  const isBusy = upload?.step === "sending";

  // An outcome belongs to the page on which it was shown.
  useEffect(() => setUpload((shown) => (shown?.step === "sending" ? shown : undefined)), [path]);

  /** The logs make one import, and each file of scores or cost report another. Answers with the logs' summary. */
  async function send(chosen: Promise<unknown[]>, areScores = false): Promise<Uploaded | undefined> {
    if (isBusy) return undefined;
    const form = defaultsForm.current;
    const options = form ? optionsOf(form) : {};
    const stop = new AbortController();
    const showProgress = (progress: number) => setUpload({ step: "sending", progress, cancel: () => stop.abort() });
    const summaries: Summary[] = [];
    let ofLogs: Uploaded | undefined;
    showProgress(0);
    try {
      const [logs, tables]: [FileWithPath[], [route: string, File][]] = [[], []];
      for (const file of (await chosen) as FileWithPath[]) {
        const route = areScores ? "/scores" : !isInFolder(file) && (await routeFor(file));
        if (route) tables.push([route, file]);
        else logs.push(file);
      }
      if (logs.length > 0 || tables.length === 0) {
        ofLogs = await sendFiles(logs, options, showProgress, stop.signal);
        if (ofLogs.responses_alike > 0 && window.confirm(correctionQuestion(ofLogs.responses_alike)))
          ofLogs = await sendFiles(logs, { ...options, correct_time: true }, showProgress, stop.signal);
        // What was filled in was about these logs, and would mislabel the next.
        if (!foundNothing(ofLogs)) form?.reset();
        summaries.push(ofLogs);
      }
      for (const [route, file] of tables) summaries.push(await sendTable<Summary>(route, file, stop.signal));
      setUpload({ step: "ended", summaries });
      router.refresh();
      return ofLogs;
    } catch (error) {
      setUpload({ step: "ended", summaries, failure: (error as Error).message });
      if (!(error instanceof CutOff)) router.refresh();
      return undefined;
    }
  }

  return { upload, isBusy, defaultsForm, send, dismiss: () => setUpload(undefined) };
}

const UploadContext = createContext<ReturnType<typeof useUploadState> | null>(null);

/** Holds the upload above the pages, so that it goes on while the user moves between them. */
export function UploadProvider({ children }: { children: ReactNode }) {
  return <UploadContext value={useUploadState()}>{children}</UploadContext>;
}

export const useUpload = () => use(UploadContext) as ReturnType<typeof useUploadState>;
