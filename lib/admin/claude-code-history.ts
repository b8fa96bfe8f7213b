import * as z from "zod";
import { LedgerError } from "@/lib/errors";
import { historyFolder } from "@/lib/ingest/connect/history";
import { ImportRun } from "@/lib/ingest/import-run";
import { folderNameOf } from "@/lib/ingest/private-names";
import { describeCounts, foundNothing } from "@/lib/ingest/summary";
import { defineAction } from "./action";

export const importHistory = defineAction({
  summary: "Import Claude Code's transcripts from the server's own machine. Only a server that needs no token does it.",
  options: z.object({}),
  isHeavy: true,
  async run({ usage }) {
    const folder = historyFolder();
    if (!folder) throw new LedgerError("not_found", "This machine has no Claude Code history.");
    const writer = await usage.beginImport({ name: folderNameOf(folder), via: "upload" });
    const run = new ImportRun(writer);
    const summary = await run.complete(() => run.addPaths([folder]));
    if (foundNothing(summary))
      throw new LedgerError("unreadable", "This machine's Claude Code history holds no response yet.");
    return { id: writer.id, message: describeCounts(summary) };
  },
});
