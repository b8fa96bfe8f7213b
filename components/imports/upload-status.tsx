"use client";

import { X } from "lucide-react";
import { usePathname } from "next/navigation";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { percent } from "@/lib/format";
import type { ImportedScores } from "@/lib/ingest/scores/import-scores";
import { describeCounts, describeScores, foundNothing } from "@/lib/ingest/summary";
import type { Uploaded } from "./send-files";
import { Problems } from "./summary";
import { useUpload } from "./uploads";

const REJECTIONS_SHOWN = 5;

const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

function StoredScores({ summary }: { summary: ImportedScores }) {
  const isOnSuccess = usePathname() === "/success";
  return (
    <>
      <p role="status" className="flex flex-wrap gap-x-3 pr-6">
        <Badge tone={summary.rejected_count + summary.scores_unmatched ? "warn" : "good"}>
          {describeScores(summary)}
        </Badge>
        <Link href={`/import?id=${summary.id}`}>See the import</Link>
        {!isOnSuccess && <Link href="/success">Is the advisor worth it?</Link>}
      </p>
      <Problems summary={{ ...summary, notices: [] }} most={REJECTIONS_SHOWN} />
    </>
  );
}

function StoredLogs({ summary }: { summary: Uploaded }) {
  const isOnOverview = usePathname() === "/";
  const hasFailed = foundNothing(summary);
  return (
    <>
      <p role={hasFailed ? "alert" : "status"} className="flex flex-wrap gap-x-3 pr-6">
        <Badge tone={hasFailed ? "bad" : summary.rejected_count ? "warn" : "good"}>
          {hasFailed ? "No response was found." : describeCounts(summary)}
        </Badge>
        {summary.rejected_count > REJECTIONS_SHOWN && <Link href={`/import?id=${summary.id}`}>See all rejections</Link>}
        {!hasFailed && !isOnOverview && <Link href="/">Open Overview</Link>}
      </p>
      <Problems summary={summary} most={REJECTIONS_SHOWN} />
    </>
  );
}

/** How this tab's upload is going, or how it went. A summary shows only while its import is among `importIds`. */
export function UploadStatus({ importIds }: { importIds: number[] }) {
  const { upload, dismiss } = useUpload();
  if (!upload) return null;
  if (upload.step === "sending") {
    return (
      <section
        aria-label="Upload"
        className="sticky top-2 z-10 flex items-center gap-4 rounded-xl border border-line bg-card px-4 py-3 sm:px-5"
      >
        <label className="flex flex-1 flex-col gap-2 font-medium">
          {upload.progress < 1 ? `Importing, ${percent(upload.progress)}` : "Storing the last of it…"}
          <progress
            className="h-2 w-full appearance-none overflow-hidden rounded-full bg-line [&::-moz-progress-bar]:bg-link [&::-webkit-progress-bar]:bg-line [&::-webkit-progress-value]:bg-link"
            value={upload.progress}
          />
        </label>
        {upload.progress < 1 && (
          <button type="button" className="button" onClick={upload.cancel}>
            Cancel
          </button>
        )}
      </section>
    );
  }
  const summaries = upload.summaries.filter((one) => !("id" in one) || importIds.includes(one.id));
  if (summaries.length === 0 && !upload.failure) return null;
  return (
    <section
      key="ended"
      ref={bringIntoView}
      aria-label="Upload"
      className="relative flex flex-col gap-2 rounded-xl border border-line bg-card px-4 py-3 sm:px-5"
    >
      {summaries.map((summary) =>
        !("id" in summary) ? (
          <p key={summary.message} role="status" className="flex flex-wrap gap-x-3 pr-6">
            <Badge tone="good">{summary.message}</Badge>
            <Link href="/statement">See the statement</Link>
          </p>
        ) : "notices" in summary ? (
          <StoredLogs key={summary.id} summary={summary} />
        ) : (
          <StoredScores key={summary.id} summary={summary} />
        ),
      )}
      {upload.failure && (
        <p role="alert" className="pr-6 wrap-anywhere">
          <Badge tone="bad">{upload.failure}</Badge>
        </p>
      )}
      <button
        type="button"
        aria-label="Dismiss"
        className="absolute top-2.5 right-3 cursor-pointer p-1 text-muted hover:text-ink"
        onClick={dismiss}
      >
        <X aria-hidden className="size-4" />
      </button>
    </section>
  );
}
