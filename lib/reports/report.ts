import type * as z from "zod";
import type { Ledger } from "@/lib/query/ledger";

/** One question that the CLI, the API and the pages all ask in the same way. */
export interface Report<Schema extends z.ZodObject = z.ZodObject, Answer = unknown> {
  summary: string;
  options: Schema;
  /** The lists in the answer that export as CSV. The first is the default. */
  tables?: string[];
  rowsPerCsvPage?: number;
  isForAdmins?: true;
  /**
   * The server has a thread for replays and one for long scans, so that the other reports never wait behind them. A
   * replay's answer is kept until the store's revision changes, so it must not depend on other settings or the clock.
   */
  thread?(): "replay" | "scan";
  run(ledger: Ledger, options: z.output<Schema>): Promise<Answer>;
}

export const defineReport = <Schema extends z.ZodObject, Answer>(report: Report<Schema, Answer>) => report;
