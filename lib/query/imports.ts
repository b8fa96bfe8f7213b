import { LedgerError } from "@/lib/errors";
import { wholeNumber } from "@/lib/options";
import type { StoredImport, UsageStore } from "./usage-store";

export const importId = wholeNumber(1, Number.MAX_SAFE_INTEGER).describe("The import's number.");

export async function importNumbered(usage: UsageStore, id: number): Promise<StoredImport> {
  const [found] = await usage.findImports([id]);
  if (!found) throw new LedgerError("not_found", `There is no import ${id}.`);
  return found;
}
