import { Badge } from "@/components/ui/badge";
import { Table } from "@/components/ui/table";
import { count, counted } from "@/lib/format";
import type { ImportSummary } from "@/lib/ingest/types";
import type { Answer } from "@/lib/reports";

export function Problems({
  summary,
  most = Infinity,
}: {
  summary: Pick<ImportSummary, "rejected" | "notices"> & { rejected_count: number | null };
  most?: number;
}) {
  const rejected = summary.rejected.slice(0, most);
  const unlisted = (summary.rejected_count ?? 0) - rejected.length;
  return (
    <>
      {summary.notices.map(({ code, message, files, file_count, line }) => (
        <p key={code} className="text-muted wrap-anywhere">
          {message} ({files[0]}
          {line && `, line ${count(line)}`}
          {file_count > 1 && ` and ${count(file_count - 1)} more`})
        </p>
      ))}
      {rejected.length > 0 && (
        <Table
          label="Rejected records"
          rows={rejected}
          columns={[
            { head: "Rejected in", prose: (row) => <span className="wrap-anywhere">{row.file}</span> },
            { head: "Line", figure: (row) => count(row.line) },
            { head: "Cause", prose: (row) => row.reason },
          ]}
        />
      )}
      {unlisted > 0 && <p className="text-muted">And {counted(unlisted, "more rejection")}.</p>}
    </>
  );
}

type Outcome = Pick<
  Answer<"importDetails">,
  "status" | "via" | "responses_new" | "responses_known" | "responses_pruned" | "runs" | "scores_stored"
>;

/** An import that ran to its end without finding anything has failed. A live batch may hold nothing but a compaction. */
export const hasFailed = ({
  status,
  via,
  responses_new,
  responses_known,
  responses_pruned,
  runs,
  scores_stored,
}: Outcome) =>
  status === "done" &&
  via !== "live" &&
  !responses_new &&
  !responses_known &&
  !responses_pruned &&
  !runs &&
  !scores_stored;

export function StatusBadge({ of: outcome }: { of: Outcome }) {
  const { status } = outcome;
  if (hasFailed(outcome)) return <Badge tone="bad">Failed</Badge>;
  if (status === "done") return <Badge tone="good">Done</Badge>;
  return status === "running" ? <Badge tone="unsure">Running</Badge> : <Badge tone="bad">Interrupted</Badge>;
}

export const removalQuestion = (name: string) =>
  `Remove the import "${name}"? What only it stored will be gone. Responses and scores that another import also has will stay.`;
