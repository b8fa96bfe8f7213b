import type * as z from "zod";
import { LedgerError } from "@/lib/errors";
import type { Ledger } from "@/lib/query/ledger";

/** Something that only an admin may do or see. It always works on the real store. */
export interface Action<Schema extends z.ZodObject = z.ZodObject, Result = object> {
  summary: string;
  options: Schema;
  /** The action's work grows with the data, so the server runs it off the thread that serves pages. */
  isHeavy?: true;
  /** The action is left out of the audit log. */
  changesNothing?: true;
  run(ledger: Ledger, options: z.output<Schema>): Promise<Result>;
}

export const defineAction = <Schema extends z.ZodObject, Result>(action: Action<Schema, Result>) => action;

export function removed(wasThere: boolean, what: string) {
  if (!wasThere) throw new LedgerError("not_found", `There is no ${what}.`);
  return { message: `Removed the ${what}.` };
}
