import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { siteUrlIn } from "@/lib/admin/webhook/schedule";
import { dataOptions } from "@/lib/query/query";
import type { Ask } from "@/lib/reports";
import { answer } from "@/workers/in-thread";
import { addReadingOptions } from "./command";

export function addMcp(program: Command) {
  const command = program
    .command("mcp")
    .description("Serve the reports as read-only MCP tools, on standard input and output.");
  const prepare = addReadingOptions(command, dataOptions);
  command.action(async (flags) => {
    const { server, options } = await prepare(flags);
    const [{ serveTools }, { answerFrom }] = [await import("./mcp-tools"), await import("./remote")];
    const ask = (server ? (name, given) => answerFrom(server, name, given) : answer) as Ask;
    await serveTools(ask, server ?? (await siteUrlIn((await openLedger()).settings)), options);
  });
}
