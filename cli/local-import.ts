import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { asImport } from "./import";

export const addImport = (program: Command) =>
  asImport(program.command("import"), async (heading) => {
    const ledger = await openLedger();
    const destination = await ledger.usage.beginImport(heading);
    await noteChange(ledger, atTerminal(), "importLogs", { import: destination.id });
    return destination;
  });
