import { join } from "node:path";
import { openTestLedger } from "./ledger";
import { advised, record } from "./logs";

/** Gives a sandbox a token of each scope, named after it. Starting the command for each would take far longer. */
export async function tokensIn(box, scopes = ["ingest", "read", "admin"]) {
  const ledger = await openTestLedger(join(box.data, "ledger.db"));
  const tokens = {};
  for (const scope of scopes) tokens[scope] = (await ledger.act("createToken", { name: scope, scope })).token;
  await ledger.close();
  return tokens;
}

/** Imports a response each for the teams search and ads, and returns a read token that is limited to search. */
export async function tokenForOneOfTwoTeams(box) {
  const log = ["search", "ads"].map((team) => record(advised(team), 0, { tags: { team } }));
  await box.run(["import", box.write("log", log)]);
  return (await box.json("token", "create", "lead", "--scope", "read", "--filter", "team=search")).token;
}
