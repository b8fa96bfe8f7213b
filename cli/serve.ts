import { once } from "node:events";
import type { Command } from "commander";
import * as z from "zod";
import { signInSettingsIn } from "@/lib/admin/access/people";
import { parseOptions, serverUrl, wholeNumber } from "@/lib/options";
import { dataFolder } from "@/lib/paths";
import { addOptions } from "./flags";
import { printJson, say } from "./print";
import { stopSignal } from "./stop-signal";

const options = z.object({
  host: z
    .string()
    .min(1)
    .default(process.env.ADVISOR_LEDGER_HOST || "127.0.0.1")
    .describe("The address to listen on, by default 127.0.0.1. To serve other machines, create a token first."),
  port: wholeNumber(0, 65_535)
    .prefault(process.env.ADVISOR_LEDGER_PORT || process.env.PORT || 3000)
    .describe("The port to listen on, by default 3000."),
});

const environment = z.object({
  ADVISOR_LEDGER_URL: serverUrl.or(z.literal("")).optional(),
});

export function addServe(program: Command) {
  const command = program.command("serve").description("Run the dashboard and the API.");
  const optionsIn = addOptions(command, options);
  command.action(async (flags) => {
    const { host, port } = parseOptions(options, optionsIn(flags));
    const publicUrl = parseOptions(environment, process.env).ADVISOR_LEDGER_URL;
    const signInSettings = signInSettingsIn(process.env);
    Object.assign(process.env, { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" });
    // Next logs as it starts, and standard output must hold the JSON alone.
    if (flags.json) console.log = console.error;
    const stopped = once(stopSignal(), "abort");
    const { startServer } = await import("@/server/start");
    const server = await startServer(
      { host, publicUrl: publicUrl ? new URL(publicUrl) : undefined },
      port,
      signInSettings,
    );
    if (flags.json) printJson({ url: server.url });
    else
      say(
        `Advisor Ledger is at ${server.url}`,
        publicUrl ? `Users reach it at ${publicUrl}` : undefined,
        signInSettings && `People sign in through ${signInSettings.issuer}`,
        `Its data is in ${dataFolder()}`,
      );
    await stopped;
    await server.stop();
  });
}
