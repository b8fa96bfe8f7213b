import type { Command } from "commander";
import { forget } from "@/lib/admin/forget";
import { parseOptions } from "@/lib/options";
import { actionCommand, confirm } from "./command";

export function addForget(program: Command) {
  actionCommand(program, "forget <label>", "forget")
    .option("--yes", "Do not ask first.")
    .hook("preAction", async (command) => {
      const [label] = command.args;
      parseOptions(forget.options, { label });
      if (!command.opts().yes) await confirm(`forget ${JSON.stringify(label)} for good, in later imports too`);
    });
}
