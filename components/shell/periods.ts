import { addDays, firstDayOf, type Grain, lastDayOf } from "@/lib/calendar";

export interface Period {
  from: string | null;
  to: string | null;
}

/** Given no period, these pages open on the last 7 days of logs. All others show all the data. */
export const OPEN_ON_LAST_DAYS = ["/", "/plans", "/simulate"];

export const isTimeFilter = (filter: string) => /^(?:hour|day|week|month)=./.test(filter);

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

/** The days of one bar of a chart, as far as they lie in the period shown. A bar outside it is taken whole. */
export function periodOfStep(day: string, grain: Grain, { from, to }: Period): Period {
  const last = lastDayOf(day, grain);
  return { from: from && from > day && from <= last ? from : day, to: to && to < last && to >= day ? to : last };
}

export const periodOf = ({ from, to }: Period): Period => ({ from, to });
