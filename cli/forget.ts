import type { Command } from "commander";
import { ACTIONS } from "@/lib/admin";
import { act } from "@/workers/in-thread";
import { actionCommand, confirm } from "./command";
import { addOptions } from "./flags";
import { printJson, say, warn } from "./print";

/** An action that cannot be undone. Without --yes, it shows what it would do and asks. */
function deletingCommand(parent: Command, usage: string, name: "forget" | "prune" | "setRetention", deed: string) {
  const command = parent.command(usage).description(ACTIONS[name].summary);
  const optionsIn = addOptions(command, ACTIONS[name].options);
  command.option("--yes", "Do not ask first.").action(async () => {
    const flags = command.opts();
    const options = optionsIn(flags);
    if (!flags.yes && !options.dry_run) {
      const preview = await act(name, { ...options, dry_run: true });
      const lines = "changes" in preview ? preview.changes : [preview.message];
      for (const line of lines) warn(line);
      if (lines.length > 0) await confirm(deed);
    }
    const result = await act(name, options);
    if (flags.json) printJson(result);
    else say(result.message);
  });
}

export const addForget = (program: Command) =>
  deletingCommand(program, "forget <label>", "forget", "forget it for good");

export function addPrune(program: Command) {
  deletingCommand(program, "prune", "prune", "delete that for good");
  const retention = program
    .command("retention")
    .description("Choose for how long usage is kept. By default, for ever.");
  deletingCommand(retention, "set <days>", "setRetention", "delete that for good");
  actionCommand(retention, "remove", "deleteRetention");
}
