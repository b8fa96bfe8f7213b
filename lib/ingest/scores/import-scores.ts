import * as z from "zod";
import { describeError } from "@/lib/errors";
import { addRejection, emptyReport } from "@/lib/ingest/file-report";
import type { Bytes } from "@/lib/ingest/framing/bytes";
import { Rejection } from "@/lib/ingest/parts/fields";
import { fileNameOf, withoutPaths } from "@/lib/ingest/private-names";
import { emptySummary } from "@/lib/ingest/summary";
import type { ImportHeading } from "@/lib/ingest/types";
import { LIMITS } from "@/lib/limits";
import { parseOptions, shortName } from "@/lib/options";
import type { UsageStore } from "@/lib/query/usage-store";
import type { Score } from "@/lib/usage/score";
import { DEFAULT_SCORE_NAME, readScore, SCORE_NAME_LENGTH } from "./score";

const SCORES_PER_WRITE = 5000;

export const scoreName = z
  .string()
  .trim()
  .normalize("NFC")
  .min(1, "It is empty.")
  .max(SCORE_NAME_LENGTH, `It is longer than ${SCORE_NAME_LENGTH} characters.`);

export const scoreOptions = z.object({
  name: scoreName.default(DEFAULT_SCORE_NAME).describe("What was measured, for rows that have no name."),
});

export const scoreUploadOptions = scoreOptions.extend({
  file: z.string().max(LIMITS.labelLength).default("scores").describe("What the import is listed as."),
  sender: shortName.optional().describe("Makes this a live batch: a sender's batches of one UTC day are one import."),
});

/** One import of a file of scores. Bad rows are named, and the rest are stored. */
export async function importScores(usage: UsageStore, bytes: Bytes, heading: ImportHeading, defaultName?: string) {
  // Every command loads this file for its options, and would otherwise load a CSV parser too.
  const { scoreRows } = await import("./rows");
  const writer = await usage.beginImport(heading);
  const report = emptyReport();
  const waiting: Score[] = [];
  try {
    for await (const rows of scoreRows(bytes)) {
      for (const row of rows) {
        try {
          if ("problem" in row) throw new Rejection(row.problem);
          waiting.push(readScore(row.fields, defaultName));
        } catch (error) {
          if (!(error instanceof Rejection)) throw error;
          addRejection(report, { line: row.line }, error.message);
        }
      }
      if (waiting.length >= SCORES_PER_WRITE) await writer.writeScores(waiting.splice(0));
    }
    await writer.writeScores(waiting);
    const outcome = {
      ...(await writer.scoreCounts()),
      rejected_count: report.rejectedCount,
      rejected: report.rejected.map(({ line, reason }) => ({ file: heading.name, line, reason })),
    };
    await writer.conclude?.({ ...emptySummary(), files_read: 1, ...outcome }, "done");
    return { id: writer.id, ...outcome };
  } catch (error) {
    await writer.interrupt?.(withoutPaths(describeError(error).message)).catch(() => {});
    throw error;
  }
}

export type ImportedScores = Awaited<ReturnType<typeof importScores>>;

export function uploadScores(usage: UsageStore, body: Bytes, raw: unknown) {
  const { name, file, sender } = parseOptions(scoreUploadOptions, raw);
  return importScores(
    usage,
    body,
    sender ? { name: sender, via: "live" } : { name: fileNameOf(file), via: "upload" },
    name,
  );
}
