import { addDays, firstDayOf, type Grain, lastDayOf } from "@/lib/calendar";

export interface Period {
  from: string | null;
  to: string | null;
}

/** Holds the name of the preset last chosen, so that it moves on with the calendar, or else two days. */
export const PERIOD_COOKIE = "advisor_ledger_period";

export function presetsOn(today: string): Record<string, Period> {
  const last = (days: number) => ({ from: addDays(today, 1 - days), to: today });
  function before(grain: Grain) {
    const to = addDays(firstDayOf(today, grain), -1);
    return { from: firstDayOf(to, grain), to };
  }
  return {
    "Last 7 days": last(7),
    "Last 30 days": last(30),
    "Last week": before("week"),
    "This month": { from: firstDayOf(today, "month"), to: today },
    "Last month": before("month"),
  };
}

export function rememberedPeriod(cookie: string, today: string): Period | undefined {
  const [, from, to] = /^(\d{4}-\d\d-\d\d)_(\d{4}-\d\d-\d\d)$/.exec(cookie) ?? [];
  return from && to ? { from, to } : new Map(Object.entries(presetsOn(today))).get(cookie);
}

/** The days of one bar of a chart, as far as they lie in the period shown. A bar outside it is taken whole. */
export function periodOfStep(day: string, grain: Grain, { from, to }: Period): Period {
  const last = lastDayOf(day, grain);
  return { from: from && from > day && from <= last ? from : day, to: to && to < last && to >= day ? to : last };
}
