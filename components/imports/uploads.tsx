"use client";

import type { FileWithPath } from "file-selector";
import { usePathname, useRouter } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useRef, useState } from "react";
import { optionsOf } from "@/components/forms/call-api";
import { foundNothing } from "@/lib/ingest/summary";
import { sendFiles, type Uploaded } from "./send-files";

type Upload =
  | { step: "sending"; progress: number; cancel(): void }
  | { step: "stored"; summary: Uploaded }
  | { step: "failed"; message: string };

function useUploadState() {
  const router = useRouter();
  const path = usePathname();
  const [upload, setUpload] = useState<Upload>();
  /** The form "Fill in what the logs lack", on the pages that have it. */
  const defaultsForm = useRef<HTMLFormElement>(null);
  const isBusy = upload?.step === "sending";

  // An outcome belongs to the page on which it was shown.
  useEffect(() => setUpload((shown) => (shown?.step === "sending" ? shown : undefined)), [path]);

  async function send(chosen: Promise<unknown[]>): Promise<Uploaded | undefined> {
    if (isBusy) return undefined;
    const form = defaultsForm.current;
    const options = form ? optionsOf(form) : {};
    const stop = new AbortController();
    const showProgress = (progress: number) => setUpload({ step: "sending", progress, cancel: () => stop.abort() });
    showProgress(0);
    try {
      const summary = await sendFiles((await chosen) as FileWithPath[], options, showProgress, stop.signal);
      // What was filled in was about these logs, and would mislabel the next.
      if (!foundNothing(summary)) form?.reset();
      setUpload({ step: "stored", summary });
      return summary;
    } catch (error) {
      setUpload({ step: "failed", message: (error as Error).message });
      return undefined;
    } finally {
      router.refresh();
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
