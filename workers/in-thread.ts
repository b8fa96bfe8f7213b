import { openLedger } from "@/db/open";
import { actingOn } from "@/lib/admin";
import { answeringFrom } from "@/lib/reports/answer";

// Reports and actions on the data folder's stores, run by whichever thread calls them.

export const answer = answeringFrom(openLedger);

export const act = actingOn(openLedger);
