import { appendFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import type { LedgerServer } from "@/lib/ingest/remote/post";
import { apiUrl, importsUrl, postRecords, postTo, Refusal } from "@/lib/ingest/remote/post";
import type { ImportSummary } from "@/lib/ingest/types";
import type { AskHeadroom } from "./limits/budgets";
import type { Inherited, SpoolSettings } from "./spool";

/** What came of a batch that was delivered. */
export interface Receipt {
  rejected: number;
  reason?: string;
  /** The person of the token that sent it. */
  user?: string | null;
}

export interface Destination {
  /** Resolves once the lines are stored. Where it throws, they are kept and sent again. */
  send(lines: string, signal: AbortSignal, inherited?: Inherited): Promise<Receipt>;
  /** Names its spool, and the token that goes with it. A file is a disk itself, and has none. */
  spool?: Pick<SpoolSettings, "destination" | "token">;
  sendAtExit?(lines: string): void;
  /** A file has no budgets. */
  askHeadroom?: AskHeadroom;
}

/** A batch opens a new line, so that a write that a crash tore cannot take the next record with it. */
export const toFile = (file: string): Destination => ({
  send: (lines) => appendFile(file, `\n${lines}`).then(() => ({ rejected: 0 })),
  sendAtExit: (lines) => appendFileSync(file, `\n${lines}`),
});

export function receiptOf({
  rejected_count,
  rejected: [first],
  token_user,
}: ImportSummary & { token_user?: string | null }): Receipt {
  // An older server rejects every record of a newer sender, and will take them once it is upgraded.
  if (first?.reason.startsWith("A newer Advisor Ledger")) throw new Refusal("upstream", first.reason);
  return { rejected: rejected_count, reason: first?.reason, user: token_user };
}

export const toServer = (server: LedgerServer): Destination => ({
  // A wrong address throws here, before any response depends on it.
  spool: { destination: importsUrl(server).href, token: server.token },
  send: async (lines, signal, inherited) =>
    receiptOf(await postRecords({ ...server, inherited }, lines, { retries: 0, signal })),
  async askHeadroom(question, signal) {
    const target = apiUrl(server.url, "/headroom");
    const answer = await postTo(target, server.token, JSON.stringify(question), "application/json", signal);
    if (!Array.isArray(answer.body?.headroom)) throw answer.failure;
    return answer.body;
  },
});
