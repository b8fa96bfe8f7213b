import type { Ran } from "@/lib/analysis/replay";
import { findOrAdd } from "@/lib/analysis/replay";
import { DAY_MS } from "@/lib/calendar";
import { getOrCreate, sumOf } from "@/lib/collections";
import type { SettingValue } from "./step";
import { MIN_REQUESTS } from "./step";

const HOUR_MS = DAY_MS / 24;
/** On each side of a change, this share of requests must use one value. A more even mix is an experiment. */
const PURITY = 0.9;

/** The value of advisor caching in a thread that switched it. */
export const UNSTEADY = "switched midway";

export interface Switch {
  setting: keyof Ran;
  from: SettingValue;
  to: SettingValue;
  at: number;
}

interface Uses {
  value: SettingValue;
  count: number;
  first: number;
}

const shareIn = (uses: Uses[], value: SettingValue) =>
  sumOf(uses, (one) => (one.value === value ? one.count : 0)) / sumOf(uses, (one) => one.count);

function switchesIn(setting: keyof Ran, hours: Uses[][]): Switch[] {
  // A value takes over where nine in ten of the next hours' uses have it, and those are at least ten.
  const reigns: { value: SettingValue; start: number }[] = [];
  for (const [start, hour] of hours.entries()) {
    const { value } = hour.reduce((most, next) => (next.count > most.count ? next : most));
    if (value === reigns.at(-1)?.value) continue;
    const ahead: Uses[] = [];
    for (let next = start; next < hours.length && sumOf(ahead, (one) => one.count) < MIN_REQUESTS; next++)
      ahead.push(...(hours[next] as Uses[]));
    if (sumOf(ahead, (one) => one.count) >= MIN_REQUESTS && shareIn(ahead, value) >= PURITY)
      reigns.push({ value, start: reigns.length ? start : 0 });
  }
  const isPure = reigns.map(
    ({ value, start }, index) => shareIn(hours.slice(start, reigns[index + 1]?.start).flat(), value) >= PURITY,
  );
  return reigns.flatMap(({ value, start }, index) => {
    const earlier = reigns[index - 1];
    if (!earlier || !isPure[index - 1] || !isPure[index]) return [];
    // The new value may first have been used in the hour before, while the old one was still the commoner.
    const first = hours
      .slice(start - 1, start + 1)
      .flat()
      .find((one) => one.value === value) as Uses;
    return { setting, from: earlier.value, to: value, at: first.first };
  });
}

/** The settings of some traffic over time. It is kept by the hour, so more requests do not make it larger. */
export class SettingsHistory {
  private readonly bySetting = new Map<keyof Ran, Map<number, Uses[]>>();

  add(at: number, ran: Partial<Record<keyof Ran, SettingValue>>) {
    for (const setting of Object.keys(ran) as (keyof Ran)[]) {
      const value = ran[setting];
      if (value === undefined) continue;
      const hour = getOrCreate(
        getOrCreate(this.bySetting, setting, () => new Map<number, Uses[]>()),
        Math.floor(at / HOUR_MS),
        () => [],
      );
      const uses = findOrAdd(
        hour,
        (one) => one.value === value,
        () => ({ value, count: 0, first: at }),
      );
      uses.count++;
      uses.first = Math.min(uses.first, at);
    }
  }

  /** Oldest first. Settings that changed within an hour of each other are one change. */
  changes(): [Switch, ...Switch[]][] {
    const switches = [...this.bySetting].flatMap(([setting, hours]) =>
      switchesIn(
        setting,
        [...hours].sort(([a], [b]) => a - b).map(([, uses]) => uses),
      ),
    );
    const together: [Switch, ...Switch[]][] = [];
    // A prefix that starts changing, or caching that starts being switched midway, is a fault for the plan to show.
    // Nobody chose it, so it is not listed as a change.
    for (const one of switches
      .filter(({ setting, to }) => (setting === "mended" ? to : to !== UNSTEADY))
      .sort((a, b) => a.at - b.at)) {
      const latest = together.at(-1);
      if (latest && one.at - latest[0].at < HOUR_MS && !latest.some(({ setting }) => setting === one.setting))
        latest.push(one);
      else together.push([one]);
    }
    return together;
  }
}
