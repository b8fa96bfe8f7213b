import { MIN_CALLS } from "@/lib/analysis/recommend/rule";
import type { CallSettings } from "@/lib/analysis/simulate/settings";
import { findOrAdd } from "@/lib/analysis/simulate/workload";
import { DAY_MS } from "@/lib/calendar";
import { getOrCreate, groupBy, sumOf } from "@/lib/collections";

const WATCHED = ["advisor", "caching", "max_tokens"] as const;
const HOUR_MS = DAY_MS / 24;
export const WINDOW_DAYS = 28;
/** Each side of a change must be this pure, or the two values are arms of an experiment and no change at all. */
const PURITY = 0.9;

export interface Switch {
  setting: (typeof WATCHED)[number];
  from: string | number | null;
  to: string | number | null;
  at: number;
}

/** Settings that changed together. The calls on each side count up to the next change, or four weeks away. */
export interface SettingChange {
  at: number;
  switches: Switch[];
  start: number;
  end: number;
}

/** The calls of one hour under the same settings. */
interface Stretch {
  settings: CallSettings;
  calls: number;
  first: number;
  last: number;
}

/** The settings of one team's calls from one executor. It is kept by the hour, so more calls do not make it larger. */
export class SettingsHistory {
  private readonly hours = new Map<number, Stretch[]>();

  add(at: number, settings: CallSettings) {
    const stretch = findOrAdd(
      getOrCreate(this.hours, Math.floor(at / HOUR_MS), () => []),
      (known) => WATCHED.every((name) => known.settings[name] === settings[name]),
      () => ({ settings, calls: 0, first: at, last: at }),
    );
    stretch.calls++;
    stretch.first = Math.min(stretch.first, at);
    stretch.last = Math.max(stretch.last, at);
  }

  /** Where the advisor, caching or cap changed. */
  changes(): SettingChange[] {
    const together: [Switch, ...Switch[]][] = [];
    for (const one of WATCHED.flatMap((setting) => this.switchesOf(setting)).sort((a, b) => a.at - b.at)) {
      const latest = together.at(-1);
      const joins = latest && one.at - latest[0].at < HOUR_MS && !latest.some(({ setting }) => setting === one.setting);
      if (joins) latest.push(one);
      else together.push([one]);
    }
    return together.map((switches, index) => {
      const { at } = switches[0];
      return {
        at,
        switches,
        start: Math.max(at - WINDOW_DAYS * DAY_MS, together[index - 1]?.[0].at ?? 0),
        end: Math.min(at + WINDOW_DAYS * DAY_MS, together[index + 1]?.[0].at ?? Infinity),
      };
    });
  }

  /** Each hour's uses of each value, oldest first. Those that overlap another value's are mixed. */
  private usesOf(setting: Switch["setting"]) {
    return [...this.hours.values()]
      .flatMap((stretches) => {
        const uses = [...groupBy(stretches, (stretch) => stretch.settings[setting])].flatMap(([value, own]) =>
          value === undefined
            ? []
            : {
                value,
                calls: sumOf(own, (stretch) => stretch.calls),
                first: Math.min(...own.map((stretch) => stretch.first)),
                last: Math.max(...own.map((stretch) => stretch.last)),
              },
        );
        return uses.map((use) => ({
          ...use,
          isMixed: uses.some((other) => other !== use && other.first <= use.last && other.last >= use.first),
        }));
      })
      .sort((a, b) => a.first - b.first);
  }

  private switchesOf(setting: Switch["setting"]): Switch[] {
    const uses = this.usesOf(setting);
    // A value takes over where it first holds for MIN_CALLS calls in a row.
    const reigns: { value: Switch["to"]; start: number }[] = [];
    let run = { start: 0, calls: 0 };
    uses.forEach(({ value, calls, isMixed }, index) => {
      if (value !== uses[run.start]?.value) run = { start: index, calls: 0 };
      if (!isMixed) run.calls += calls;
      if (run.calls >= MIN_CALLS && value !== reigns.at(-1)?.value)
        reigns.push({ value, start: reigns.length ? run.start : 0 });
    });
    const isPure = reigns.map(({ value, start }, index) => {
      const during = uses.slice(start, reigns[index + 1]?.start);
      return (
        sumOf(during, (use) => (use.value === value ? use.calls : 0)) >= PURITY * sumOf(during, (use) => use.calls)
      );
    });
    return reigns.flatMap((reign, index) => {
      const earlier = reigns[index - 1];
      return earlier && isPure[index - 1] && isPure[index]
        ? { setting, from: earlier.value, to: reign.value, at: uses[reign.start]?.first as number }
        : [];
    });
  }
}
