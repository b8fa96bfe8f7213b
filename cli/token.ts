import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { revoke, revokeToken } from "@/lib/admin/access/tokens";
import { parseOptions } from "@/lib/options";
import { actionCommand } from "./command";
import { addOptions } from "./flags";
import { printJson, printTable, say, warn } from "./print";

export function addToken(program: Command) {
  const token = program.command("token").description("Create, list and revoke access tokens.");
  actionCommand(token, "create <name>", "createToken", (created) => {
    say(created.token);
    warn("Copy this token now, because it is not shown again. The server now asks everyone for a token or a sign-in.");
  });
  actionCommand(token, "list", "showTokens", ({ tokens, closed }) => {
    printTable(tokens, ["name", "scope", "user", "created_at"]);
    if (tokens.length === 0)
      say(
        closed ? "There are no tokens. The server stays closed, so create one to get in." : "There are no tokens yet.",
      );
  });

  // Whoever runs this can create another token, so here the last admin's may go too.
  const revoking = token.command("revoke <name>").description(revokeToken.summary);
  const optionsIn = addOptions(revoking, revokeToken.options);
  revoking.action(async (_, flags) => {
    const { name } = parseOptions(revokeToken.options, optionsIn(flags));
    const result = await revoke((await openLedger()).settings, name, { keepAnAdmin: false });
    if (flags.json) printJson(result);
    else say(result.message);
  });
}
