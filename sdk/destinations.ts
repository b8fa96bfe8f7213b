import { appendFile } from "node:fs/promises";
import { importsUrl, type LedgerServer, postRecords, Refusal } from "@/lib/ingest/remote/post";
import type { ImportSummary } from "@/lib/ingest/types";
import type { Send } from "./outbox";

/** A batch opens a new line, so that a write that a crash tore cannot take the next record with it. */
export const toFile =
  (file: string): Send =>
  (lines) =>
    appendFile(file, `\n${lines}`);

export function refuseIfRejected({ rejected }: ImportSummary) {
  if (rejected[0]) throw new Refusal("upstream", rejected[0].reason);
}

export function toServer(server: LedgerServer): Send {
  // A wrong address throws here, before any response depends on it.
  importsUrl(server);
  return async (lines, signal) => refuseIfRejected(await postRecords(server, lines, { retries: 0, signal }));
}
