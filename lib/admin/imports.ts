import * as z from "zod";
import { LedgerError } from "@/lib/errors";
import { importId, importNumbered } from "@/lib/query/imports";
import { defineAction } from "./action";

export const deleteImport = defineAction({
  summary: "Remove an import, as if it had never happened.",
  options: z.object({ id: importId }),
  isHeavy: true,
  async run({ usage }, { id }) {
    if ((await importNumbered(usage, id)).status === "running") {
      throw new LedgerError("conflict", `Import ${id} is still running. Stop it or let it finish, then remove it.`);
    }
    await usage.retract(id);
    return { message: `Removed import ${id}.` };
  },
});
