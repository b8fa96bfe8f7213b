import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { LedgerError } from "@/lib/errors";
import { EXPORT_SUMMARY, exportChunks, exportOptions } from "@/lib/reports/export";
import { addReadingOptions } from "./command";
import { printChunks } from "./print";

export function addExport(program: Command) {
  const command = program.command("export").description(EXPORT_SUMMARY);
  const prepare = addReadingOptions(command.option("--csv", "The same as --format csv."), exportOptions);
  command.action(async (flags) => {
    if (flags.json) throw new LedgerError("invalid_request", "An export is JSON Lines already. Leave out --json.");
    const { server, options } = await prepare(flags.csv ? { ...flags, format: "csv" } : flags);
    await printChunks(
      server ? (await import("./remote")).textFrom(server, "export", options) : exportChunks(openLedger, options),
    );
  });
}
