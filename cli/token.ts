import type { Command } from "commander";
import { actionCommand } from "./command";
import { printTable, say, warn } from "./print";

export function addToken(program: Command) {
  const token = program.command("token").description("Create, list and revoke access tokens.");
  actionCommand(token, "create <name>", "createToken", (created) => {
    say(created.token);
    warn("Copy it now: it is not shown again. While any token exists, every request to the server needs one.");
  });
  actionCommand(token, "list", "showTokens", ({ tokens }) => {
    printTable(tokens, ["name", "scope", "created_at"]);
    say(tokens.length === 0 && "There are no tokens, so the server is open on this machine and closed to all others.");
  });
  actionCommand(token, "revoke <name>", "revokeToken");
}
