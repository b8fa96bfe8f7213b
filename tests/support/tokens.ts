import { join } from "node:path";
import { openTestLedger } from "./ledger";

/** Gives a sandbox a token of each scope, named after it. Starting the command for each would take far longer. */
export async function tokensIn(box, scopes = ["ingest", "read", "admin"]) {
  const ledger = await openTestLedger(join(box.data, "ledger.db"));
  const tokens = {};
  for (const scope of scopes) tokens[scope] = (await ledger.act("createToken", { name: scope, scope })).token;
  await ledger.close();
  return tokens;
}
