import * as z from "zod";
import { dayAt, startOfDay } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { dollars, monthName } from "@/lib/format";
import { onOrOff, timeZone } from "@/lib/options";
import { loadDays, loadFigures } from "@/lib/query/statement-figures";
import { monthOption, periodOf } from "@/lib/reports/statement";
import { defineAction } from "./action";

const month = monthOption.describe("The month, such as 2026-11.");

export const closeMonth = defineAction({
  summary: "Keep a month's statement as it is now, whatever is imported or changed later.",
  options: z.object({
    month,
    tz: timeZone.default("UTC").describe("The time zone of its days. Beside a bill they are in UTC."),
  }),
  isHeavy: true,
  async run(ledger, { month: which, tz }) {
    const [period, name] = [periodOf(`${which}-01`), monthName(`${which}-01`)];
    if ((await ledger.settings.listClosedMonths()).some((closed) => closed.month === which))
      throw new LedgerError("conflict", `${name} is closed already. Reopen it first.`);
    if ((await ledger.usage.unfinishedJobs()).length > 0)
      throw new LedgerError("conflict", "The store's figures are still changing. Close the month once that has ended.");
    const figures = await loadFigures(ledger, { ...period, tz, filter: [] });
    if (dayAt(Date.now(), figures.tz) <= period.to) throw new LedgerError("refused", `${name} has not ended.`);
    const was_billed = figures.billed_usd !== null;
    const days = await loadDays(ledger, { ...period, tz: figures.tz, filter: [] }, was_billed);
    await ledger.settings.saveClosedMonth({ month: which, closed_at: Date.now(), figures, days, was_billed });
    return {
      message: `Closed ${name} at ${dollars(figures.invoice_usd ?? figures.amount_usd)}, by days in ${figures.tz}.`,
    };
  },
});

export const reopenMonth = defineAction({
  summary: "Let a closed month's statement follow the logs, prices and rules again.",
  options: z.object({
    month,
    anyway: onOrOff.optional().describe("Reopen it even if some of its days have been pruned."),
  }),
  async run({ settings, usage }, given) {
    const name = monthName(`${given.month}-01`);
    const closed = (await settings.listClosedMonths()).find((one) => one.month === given.month);
    const keptFrom = (await usage.keptFrom()) ?? 0;
    if (!given.anyway && closed?.days.some(({ day }) => startOfDay(day, closed.figures.tz) < keptFrom))
      throw new LedgerError(
        "refused",
        `Some of ${name} has been pruned, so its statement could not be made again. To lose it, run \`month reopen\` with --anyway.`,
      );
    if (!(await settings.removeClosedMonth(given.month))) throw new LedgerError("not_found", `${name} is not closed.`);
    return { message: `Reopened ${name}.` };
  },
});
