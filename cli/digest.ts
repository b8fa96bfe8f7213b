import type { Command } from "commander";
import { reportCommand } from "./command";
import { say } from "./print";

export function addDigest(program: Command) {
  reportCommand(program, "digest", "digest", ({ markdown }) => say(markdown));
}
