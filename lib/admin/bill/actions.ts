import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { addDays, firstDaysIn, utcDay } from "@/lib/calendar";
import { dayName } from "@/lib/format";
import { day } from "@/lib/options";
import { noCharge, storeCharges } from "./charges";
import { fetchCharges } from "./cost-api";

const FIRST_REPORTED_DAY = "2026-01-01";

export const fetchBill = defineAction({
  summary: "Fetch Anthropic's cost report, with the key in ANTHROPIC_ADMIN_KEY.",
  options: z
    .object({
      from: day
        .refine(
          (first) => first >= FIRST_REPORTED_DAY,
          `Anthropic's report starts on ${FIRST_REPORTED_DAY}. For earlier days, import the Console's CSV.`,
        )
        .refine((first) => first <= utcDay(Date.now()), "It is in the future.")
        .describe("The first UTC day."),
      to: day.describe("The last UTC day, included."),
    })
    .refine(({ from, to }) => from <= to, { path: ["to"], error: "It is before the first day." }),
  async run(ledger, { from, to }) {
    const today = utcDay(Date.now());
    const last = to < today ? to : today;
    const { charges, unbilledFrom } = await fetchCharges(from, last);
    const note = `Anthropic has not finished billing the days from ${dayName(unbilledFrom < from ? from : unbilledFrom, true)}, so fetch those later.`;
    if (unbilledFrom <= from) return { message: note, from: null, to: null, days: 0, billed_usd: null, rows: [] };
    const quiet = firstDaysIn(from, addDays(unbilledFrom, -1), "day").filter(
      (one) => !charges.some((charge) => charge.day === one),
    );
    return storeCharges(
      ledger,
      [...charges, ...quiet.map((one) => noCharge(one, { workspace: "", fetched: true }))],
      unbilledFrom <= last ? note : undefined,
    );
  },
});

export const clearBill = defineAction({
  summary: "Remove all billed figures. Logged spend stays.",
  options: z.object({}),
  run: async ({ settings }) => removed(await settings.removeBilled(), "stored bill"),
});
