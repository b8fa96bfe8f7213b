import { z } from "zod";
import { addDays, utcDay } from "@/lib/calendar";
import { countOf } from "@/lib/collections";
import { counted, dayName, dollars } from "@/lib/format";
import { day, onOrOff, wholeNumber } from "@/lib/options";
import type { Ledger } from "@/lib/query/ledger";
import { sumMoney, usd } from "@/lib/usage/pricing/money";
import { priceRow } from "@/lib/usage/pricing/price-book";
import { countsAsResponse } from "@/lib/usage/row";
import { defineAction, removed } from "./action";

const dryRun = onOrOff.optional().describe("Only say what would be deleted.");

/** What pruning before a UTC day would delete. */
async function prunable({ usage, book }: Ledger, before: string) {
  let [conversations, responses, cost] = [0, 0, 0n];
  for await (const { records } of usage.prunable(Date.parse(before))) {
    const rows = records.flatMap((record) => record.rows);
    conversations++;
    responses += countOf(rows, ({ kind }) => countsAsResponse(kind));
    cost += sumMoney(rows, (row) => priceRow(row, book).cost);
  }
  const text = `${counted(conversations, "conversation")} that ended before ${dayName(before, true)} (UTC), with ${counted(responses, "response")} and ${dollars(usd(cost))} of spend`;
  return { text, figures: { before, conversations, responses, cost_usd: usd(cost) } };
}

export const prune = defineAction({
  summary: "Delete the conversations that ended before a day, with their scores and names. It cannot be undone.",
  options: z.object({
    before: day
      .refine((first) => first <= utcDay(Date.now()), "It is in the future.")
      .describe("The first UTC day to keep."),
    dry_run: dryRun,
  }),
  isHeavy: true,
  async run(ledger, { before, dry_run }) {
    const { text, figures } = await prunable(ledger, before);
    if (!dry_run) await ledger.usage.prune(Date.parse(before));
    const message = dry_run ? `This deletes ${text}. No later import adds anything older.` : `Deleted ${text}.`;
    return { message, ...figures };
  },
});

export const setRetention = defineAction({
  summary: "Prune every day, keeping so many days before today. It starts at once, and cannot be undone.",
  options: z.object({ days: wholeNumber(1, 36_500).describe("How many whole UTC days to keep."), dry_run: dryRun }),
  isHeavy: true,
  async run(ledger, { days, dry_run }) {
    const { text, figures } = await prunable(ledger, addDays(utcDay(Date.now()), -days));
    if (dry_run) return { message: `This deletes ${text}, and another day's from then on.`, days, ...figures };
    await ledger.settings.saveRetention(days);
    await ledger.usage.catchUp();
    return { message: `Usage is now kept for ${counted(days, "day")}. Deleted ${text}.`, days, ...figures };
  },
});

export const deleteRetention = defineAction({
  summary: "Stop pruning. What has been pruned stays deleted.",
  options: z.object({}),
  async run({ settings }) {
    const days = await settings.readRetention();
    await settings.saveRetention(undefined);
    return removed(days !== undefined, "limit on how long usage is kept");
  },
});
