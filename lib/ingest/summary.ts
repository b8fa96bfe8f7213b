import { count, counted } from "@/lib/format";
import { LIMITS } from "@/lib/limits";
import { type FileReport, NOTICES } from "./file-report";
import type { ImportSummary, RecordCounts, ScoreCounts } from "./types";

const FILES_PER_NOTICE = 5;

export const noRecords = (): RecordCounts => ({
  responses_new: 0,
  responses_known: 0,
  responses_changed: 0,
  responses_alike: 0,
  responses_pruned: 0,
  runs: 0,
});

export const emptySummary = (): ImportSummary => ({
  ...noRecords(),
  files_read: 0,
  files_skipped: 0,
  lines_skipped: 0,
  rejected_count: 0,
  rejected: [],
  notices: [],
});

export function addSummary(total: ImportSummary, more: ImportSummary): ImportSummary {
  const { rejected, notices, ...counts } = more;
  for (const [key, added] of Object.entries(counts) as [keyof typeof counts, number][])
    total[key] = (total[key] ?? 0) + added;
  total.rejected.push(...rejected.slice(0, LIMITS.listedRejections - total.rejected.length));
  for (const notice of notices) {
    const known = total.notices.find(({ code }) => code === notice.code);
    if (!known) total.notices.push({ ...notice });
    else {
      known.files = [...new Set([...known.files, ...notice.files])].slice(0, FILES_PER_NOTICE);
      known.file_count += notice.file_count;
    }
  }
  return total;
}

export function summarize(
  reports: Iterable<{ name: string; report: FileReport }>,
  counts: RecordCounts,
): ImportSummary {
  const total = { ...emptySummary(), ...counts };
  for (const { name, report } of reports) {
    addSummary(total, {
      ...emptySummary(),
      files_read: report.filesRead,
      files_skipped: report.filesSkipped,
      lines_skipped: report.linesSkipped,
      rejected_count: report.rejectedCount,
      rejected: report.rejected.map(({ entry, line, reason }) => ({
        file: entry ? `${name}/${entry}` : name,
        line,
        reason,
      })),
      notices: report.notices
        .filter((code) => code !== "no_identity" || counts.responses_known > 0)
        .map((code) => ({
          code,
          message: NOTICES[code],
          files: [name],
          file_count: 1,
          ...(code === "cut_off" && report.cutOffLine && { line: report.cutOffLine }),
        })),
    });
  }
  return total;
}

export const foundNothing = (summary: ImportSummary) =>
  summary.responses_new + summary.responses_known + summary.responses_pruned + summary.runs === 0;

export const nothingFoundReason = ({ rejected }: ImportSummary) =>
  `No response was found. ${rejected[0]?.reason ?? "Log whole Messages API responses as JSON, or import Claude Code's transcripts."}`;

export function describeCounts(summary: ImportSummary): string {
  const { responses_new, responses_known, files_read, files_skipped, lines_skipped, rejected_count } = summary;
  const skipped = [
    files_skipped > 0 && counted(files_skipped, "file"),
    lines_skipped > 0 && counted(lines_skipped, "line"),
  ].filter(Boolean);
  return [
    `${counted(responses_new, "new response")} and ${count(responses_known)} already known, from ${counted(files_read, "file")}.`,
    summary.responses_changed > 0 && `Corrected the labels of ${counted(summary.responses_changed, "response")}.`,
    summary.responses_alike > 0 &&
      `${count(summary.responses_alike)} of the new ${summary.responses_alike === 1 ? "equals an earlier one" : "equal earlier ones"} but for the time given.`,
    summary.responses_pruned > 0 &&
      `Left out ${counted(summary.responses_pruned, "response")} older than what is kept.`,
    skipped.length > 0 && `Skipped ${skipped.join(" and ")} about other things.`,
    rejected_count > 0 && `Rejected ${count(rejected_count)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const noScoreReason = ({ rejected }: Pick<ImportSummary, "rejected">) =>
  `No score was found. ${rejected[0]?.reason ?? "The file has no rows."}`;

export const unmatchedNote = (unmatched: number) =>
  `${counted(unmatched, "score matches", "scores match")} no conversation yet. Import the logs, or check that conversation_id is the id that they have.`;

export function describeScores(summary: ScoreCounts & Pick<ImportSummary, "rejected_count">): string {
  const { scores_stored, scores_replaced, scores_unmatched, rejected_count } = summary;
  return [
    `Stored ${counted(scores_stored, "score")}.`,
    scores_replaced > 0 && `${count(scores_replaced)} replaced an earlier value.`,
    rejected_count > 0 && `Rejected ${counted(rejected_count, "row")}.`,
    scores_unmatched > 0 && unmatchedNote(scores_unmatched),
  ]
    .filter(Boolean)
    .join(" ");
}
