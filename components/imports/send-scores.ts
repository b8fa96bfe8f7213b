import { callApi } from "@/components/forms/call-api";
import type { ImportedScores } from "@/lib/ingest/scores/import-scores";

const HEAD_BYTES = 16 * 1024;
const NAMES_A_CONVERSATION = /conversation[_ -]?id/i;
const NAMES_A_RESULT = /(?:^|[,;\t|{])[\s"]*(?:passed|score)[ "]*(?:[,;\t|:]|$)/im;
const HAS_LOG_FIELDS = /"(?:usage|request|response|message)"\s*:\s*[{[]/;

/** Tells a file of scores from a log by its start, so that either can be dropped on any page. */
export async function holdsScores(file: File): Promise<boolean> {
  // Without its zero bytes, a spreadsheet's UTF-16 reads as ASCII.
  const head = (await file.slice(0, HEAD_BYTES).text()).replaceAll("\0", "").replace(/^\uFFFD+/, "");
  return NAMES_A_CONVERSATION.test(head) && NAMES_A_RESULT.test(head) && !HAS_LOG_FIELDS.test(head);
}

export const sendScores = (file: File, signal: AbortSignal) =>
  callApi<ImportedScores>("POST", "/scores", { file: file.name.slice(-200) }, file, signal).catch((error) => {
    throw signal.aborted ? new Error("The upload was cancelled.") : error;
  });
