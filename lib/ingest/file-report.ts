import { LIMITS } from "@/lib/limits";

export const NOTICES = {
  cut_off: "The last record is cut off, as in a file still being written. Import the file again once it is complete.",
  no_offset: "Times without an offset were read as UTC.",
  stray_usage:
    "Lines with token counts but no response were skipped. To count them, log what your SDK or framework returns, whole, or use `advisor-ledger proxy`.",
  other_maker: "Responses of other makers' models were skipped.",
  missing_steps:
    "Some AI SDK results had several steps, and only the last was logged. Log result.steps to count them all.",
  no_bodies: "Some captured requests have no response body, so they were skipped. Save the capture with its content.",
  repeats_events:
    "Metrics and Claude Code's own spans repeat what events and other spans say, so they were skipped. Export Claude Code's logs.",
  event_without_id:
    "Some of Claude Code's events have no request id, so they cannot be matched with transcripts. For those machines, send one or the other.",
  span_without_id:
    "Spans with Claude's token counts but no gen_ai.response.id, from an unknown instrumentation, were skipped, since they may repeat others. If no other span has the id, use `advisor-ledger proxy`.",
  no_identity:
    "Records with neither an id nor a time cannot be told from equal ones stored earlier, and count as those. If they are new, import them with --at and their day.",
  future:
    "Some records are dated after today, so a clock is probably wrong. Their spend counts on those days, and no default period reaches them.",
  no_responses: "The file holds no response.",
} as const;

export type NoticeCode = keyof typeof NOTICES;

/** Where in a file: `entry` is the path inside an archive. */
export interface Place {
  entry?: string;
  line: number | null;
}

/** What reading one file, or one archive, came to. */
export interface FileReport {
  filesRead: number;
  filesSkipped: number;
  linesSkipped: number;
  rejectedCount: number;
  rejected: (Place & { reason: string })[];
  notices: NoticeCode[];
  /** Where the last record is cut off. */
  cutOffLine?: number;
}

export const emptyReport = (): FileReport => ({
  filesRead: 0,
  filesSkipped: 0,
  linesSkipped: 0,
  rejectedCount: 0,
  rejected: [],
  notices: [],
});

export function addRejection(report: FileReport, place: Place, reason: string) {
  report.rejectedCount++;
  if (report.rejected.length < LIMITS.listedRejections) report.rejected.push({ ...place, reason });
}

export function addNotice(report: FileReport, code: NoticeCode) {
  if (!report.notices.includes(code)) report.notices.push(code);
}

export function addReport(total: FileReport, more: FileReport) {
  total.filesRead += more.filesRead;
  total.filesSkipped += more.filesSkipped;
  total.linesSkipped += more.linesSkipped;
  total.rejectedCount += more.rejectedCount;
  total.rejected.push(...more.rejected.slice(0, LIMITS.listedRejections - total.rejected.length));
  for (const code of more.notices) addNotice(total, code);
  if (more.cutOffLine) total.cutOffLine = more.cutOffLine;
}
