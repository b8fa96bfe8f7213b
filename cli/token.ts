import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { revoke, revokeToken } from "@/lib/admin/access/tokens";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { detailsText } from "@/lib/format";
import { parseOptions } from "@/lib/options";
import { actionCommand, reportCommand } from "./command";
import { addOptions } from "./flags";
import { printJson, printTable, say, warn } from "./print";

export function addToken(program: Command) {
  const token = program.command("token").description("Create, list and revoke access tokens.");
  actionCommand(token, "create <name>", "createToken", (created) => {
    say(created.token);
    warn("Copy this token now, because it is not shown again. The server now asks everyone for a token or a sign-in.");
  });
  actionCommand(token, "list", "showTokens", ({ tokens, closed }) => {
    printTable(tokens, ["name", "scope", "user", "filter", "created_at"]);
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
    const ledger = await openLedger();
    const result = await revoke(ledger.settings, name, { keepAnAdmin: false });
    await noteChange(ledger, atTerminal(), "revokeToken", { name });
    if (flags.json) printJson(result);
    else say(result.message);
  });
}

export const addAudit = (program: Command) =>
  reportCommand(program, "audit", "audit", ({ changes }) => {
    const rows = changes.map((change) => ({ ...change, details: detailsText(change.details) }));
    printTable(rows, ["at", "who", "via", "action", "details"]);
    say(changes.length === 0 && "Nothing has been changed yet.");
  });
