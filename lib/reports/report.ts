import type * as z from "zod";
import type { Ledger } from "@/lib/query/ledger";

/** One question that the CLI, the API and the pages all ask in the same way. */
export interface Report<Schema extends z.ZodObject = z.ZodObject, Answer = unknown> {
  summary: string;
  options: Schema;
  /** The lists in the answer that export as CSV. The first is the default. */
  tables?: string[];
  /**
   * Work that grows with the data is kept off the thread that serves pages. Replays share one thread, which holds the
   * calls in memory. Scans have another, so that a list never waits for a replay.
   */
  thread?(options: z.output<Schema>): "replay" | "scan" | undefined;
  run(ledger: Ledger, options: z.output<Schema>): Promise<Answer>;
}

export const defineReport = <Schema extends z.ZodObject, Answer>(report: Report<Schema, Answer>) => report;
