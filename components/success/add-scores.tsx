"use client";

import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { callApi } from "@/components/forms/call-api";
import { Status, useTask } from "@/components/forms/use-task";
import { Problems } from "@/components/imports/summary";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import type { ImportedScores } from "@/lib/ingest/scores/import-scores";
import { describeScores } from "@/lib/ingest/summary";

const REJECTIONS_SHOWN = 5;

export function AddScores() {
  const router = useRouter();
  const { run, isBusy, outcome } = useTask();
  const [stored, setStored] = useState<ImportedScores>();

  function send(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    setStored(undefined);
    run(async () => {
      const sending = callApi<ImportedScores>("POST", "/scores", { file: file.name.slice(-200) }, file);
      // The same file can then be chosen again, once it is mended.
      input.value = "";
      setStored(await sending);
      router.refresh();
      return undefined;
    });
  }

  return (
    <>
      <label className="relative flex items-center justify-center gap-2 rounded-lg border border-dashed border-muted/50 px-4 py-6 font-medium hover:bg-well has-focus-visible:outline-2 has-focus-visible:outline-link">
        <Upload aria-hidden className="size-4 shrink-0" />
        {isBusy ? "Storing the scores…" : "Choose a file of scores, or drop it here"}
        <input
          type="file"
          disabled={isBusy}
          className="absolute inset-0 size-full cursor-pointer opacity-0"
          onChange={(event) => send(event.currentTarget)}
        />
      </label>
      {outcome && <Status {...outcome} />}
      {stored && (
        <>
          <p role="status" className="flex flex-wrap gap-x-3">
            <Badge tone={stored.rejected_count + stored.scores_unmatched ? "warn" : "good"}>
              {describeScores(stored)}
            </Badge>
            <Link href={`/import?id=${stored.id}`}>See the import</Link>
          </p>
          <Problems summary={{ ...stored, notices: [] }} most={REJECTIONS_SHOWN} />
        </>
      )}
    </>
  );
}
