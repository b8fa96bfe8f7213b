import { join } from "node:path";
import { openStoresAt } from "@/db/open";
import { actingOn } from "@/lib/admin";
import { atTerminal } from "@/lib/admin/audit";
import { DAY_MS } from "@/lib/calendar";
import { ledgerOn } from "@/lib/query/ledger";
import type { ReportName } from "@/lib/reports";
import { recordLine } from "@/lib/usage/copy";
import { noTokens } from "@/lib/usage/tokens";
import { figure, inTurn, keptFolder } from "./measure";
import { ask } from "./queries";
import { importInto } from "./stores";
import { DAYS, LAST_TIME } from "./transcripts";

const [PEOPLE, TEAMS, CONVERSATIONS] = [20_000, 200, 60_000];

function* logs() {
  for (let id = 0; id < 5 * CONVERSATIONS; id++) {
    const conversation = Math.floor(id / 5);
    yield recordLine({
      kind: "response",
      id: `msg_${id}`,
      model: "claude-sonnet-5",
      time: LAST_TIME - Math.floor((conversation / CONVERSATIONS) * DAYS * DAY_MS) - (5 - (id % 5)) * 1000,
      stop_reason: "end_turn",
      conversation: `c${conversation}`,
      user: `u${conversation % PEOPLE}`,
      usage: { final: true, iterations: [{ type: "message", ...noTokens(), input: 500 + (id % 900), output: 100 }] },
    });
  }
}

/** 300,000 responses of 20,000 people, each of whom has a team rule. */
export async function fleet(runs: number) {
  const open = async (folder: string) => openStoresAt(join(folder, "ledger.db"));
  const stores = await open(
    await keptFolder("fleet", async (folder) => {
      await importInto(folder, logs());
      const made = await open(folder);
      for (let team = 0; team < TEAMS; team++) {
        const filter = Array.from({ length: PEOPLE / TEAMS }, (_, index) => `user=u${team + index * TEAMS}`);
        await actingOn(() => ledgerOn(made), atTerminal())("assignTeam", { team: `t${team}`, filter });
      }
      made.close();
    }),
  );
  const asking = (name: ReportName, options: object) => async () => ask(await ledgerOn(stores), name, options);
  const times = await inTurn(runs, {
    "Spend by team": asking("spend", { by: "team" }),
    "One team's spend": asking("spend", { filter: "team=t7" }),
    "Spend by person": asking("spend", { by: "user" }),
    "Overview's data": asking("overview", {}),
  });
  console.log(`\n${figure(PEOPLE)} people with a rule each`);
  for (const [work, ms] of Object.entries(times)) console.log(`| ${work} | ${figure(ms)} ms |`);
  stores.close();
}
