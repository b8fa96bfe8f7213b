import { openLedger } from "@/db/open";
import { actingOn } from "@/lib/admin";
import { atTerminal } from "@/lib/admin/audit";
import type { SenderToken } from "@/lib/admin/budgets/headroom";
import { answerHeadroom, headroomOptions } from "@/lib/admin/budgets/headroom";
import { parseOptions } from "@/lib/options";
import type { Only } from "@/lib/query/limited";
import { openingFor } from "@/lib/query/limited";
import type { Actor } from "@/lib/query/settings-store";
import type { RawOptions } from "@/lib/reports";
import { answeringFrom } from "@/lib/reports/answer";

// Reports and actions on the data folder's stores, run by whichever thread calls them.

export const answerFor = (only: Only) => answeringFrom(openingFor(openLedger, only));

export const actAs = (actor: Actor) => actingOn(openLedger, actor);

/** Whoever can run a command can read the store's file, so no command is limited. */
export const answer = answerFor(undefined);

export const act = actAs(atTerminal());

export const headroom = async (options: RawOptions, token: SenderToken = {}) =>
  answerHeadroom(await openLedger(), parseOptions(headroomOptions, options), token);
