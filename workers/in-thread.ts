import { openLedger } from "@/db/open";
import { actingOn } from "@/lib/admin";
import type { SenderToken } from "@/lib/admin/budgets/headroom";
import { answerHeadroom, headroomOptions } from "@/lib/admin/budgets/headroom";
import { parseOptions } from "@/lib/options";
import type { RawOptions } from "@/lib/reports";
import { answeringFrom } from "@/lib/reports/answer";

// Reports and actions on the data folder's stores, run by whichever thread calls them.

export const answer = answeringFrom(openLedger);

export const act = actingOn(openLedger);

export const headroom = async (options: RawOptions, token: SenderToken = {}) =>
  answerHeadroom(await openLedger(), parseOptions(headroomOptions, options), token);
