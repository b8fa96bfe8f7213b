import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { scheduleIn } from "@/lib/admin/webhook/schedule";
import { reportCommand } from "./command";
import { say } from "./print";

/** So that the command prints the same week that the webhook is sent. */
async function defaultToScheduledZone(command: Command) {
  const { tz, server, data } = command.opts();
  if (tz || server || data === "sample") return;
  command.setOptionValue("tz", (await scheduleIn((await openLedger()).settings)).tz);
}

export function addDigest(program: Command) {
  reportCommand(program, "digest", "digest", ({ markdown }) => say(markdown)).hook("preAction", defaultToScheduledZone);
}
