import * as z from "zod";
import { removeImport } from "@/db/sqlite/imports";
import { importId } from "@/lib/reports/imports";
import { defineAction } from "./action";

export const deleteImport = defineAction({
  summary: "Remove an import, as if it had never happened.",
  options: z.object({ id: importId }),
  isHeavy: true,
  async run({ usage }, { id }) {
    await removeImport(usage.connection, id);
    return { message: `Removed import ${id}.` };
  },
});
