import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { daysFromTo, firstDaysIn } from "@/lib/calendar";
import { day } from "@/lib/options";
import { storeCharges } from "./charges";
import { fetchCharges } from "./cost-api";

const MOST_DAYS = 731;

export const fetchBill = defineAction({
  summary: "Fetch Anthropic's cost report, with the key in ANTHROPIC_ADMIN_KEY.",
  options: z
    .object({ from: day.describe("The first UTC day."), to: day.describe("The last UTC day, included.") })
    .refine(({ from, to }) => from <= to && daysFromTo(from, to) <= MOST_DAYS, {
      path: ["to"],
      error: "It must be from the first day to two years after it.",
    }),
  run: async ({ settings }, { from, to }) =>
    storeCharges(settings, firstDaysIn(from, to, "day"), await fetchCharges(from, to)),
});

export const clearBill = defineAction({
  summary: "Remove all billed figures. Logged spend stays.",
  options: z.object({}),
  run: async ({ settings }) => removed(await settings.removeBilled(), "stored bill"),
});
