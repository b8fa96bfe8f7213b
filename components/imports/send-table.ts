// Scores and cost reports can be dropped on any page, as logs can. Each is told by its start.

import { callApi, UNREACHABLE } from "@/components/forms/call-api";
import { CutOff } from "./send-files";

const HEAD_BYTES = 16 * 1024;
const NAMES_A_CONVERSATION = /conversation[_ -]?id/i;
const NAMES_A_RESULT = /(?:^|[,;\t|{])[\s"]*(?:passed|score)[ "]*(?:[,;\t|:]|$)/im;
const HAS_LOG_FIELDS = /"(?:usage|request|response|message)"\s*:\s*[{[]/;

/** The route that takes a file, unless it is a log. */
export async function routeFor(file: File): Promise<"/scores" | "/bill" | undefined> {
  // Without its zero bytes, a spreadsheet's UTF-16 reads as ASCII.
  const head = (await file.slice(0, HEAD_BYTES).text()).replaceAll("\0", "").replace(/^\uFFFD+/, "");
  if (HAS_LOG_FIELDS.test(head)) return undefined;
  if (/^[^{]*usage[_ ]date[_ ]utc/i.test(head)) return "/bill";
  return NAMES_A_CONVERSATION.test(head) && NAMES_A_RESULT.test(head) ? "/scores" : undefined;
}

export const sendTable = <Result>(route: string, file: File, signal: AbortSignal) =>
  callApi<Result>("POST", route, route === "/scores" ? { file: file.name.slice(-200) } : {}, file, signal).catch(
    (error) => {
      if (signal.aborted) throw new Error("The upload was cancelled.");
      throw error.message === UNREACHABLE ? new CutOff(UNREACHABLE) : error;
    },
  );
