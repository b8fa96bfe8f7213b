import { getOrCreate } from "@/lib/collections";
import { loggedCaching } from "./cache-replay";
import type { Call } from "./conversation";
import type { Caching } from "./sums";

/** Undefined is a setting that the log does not show; null is one that was not set. */
export interface CallSettings {
  advisor: string | undefined;
  caching: Caching | undefined;
  max_tokens: number | null | undefined;
  max_uses: number | null | undefined;
}

export function settingsOf(call: Call): CallSettings {
  const { options } = call.labels;
  return {
    advisor: call.tariff.model ?? undefined,
    caching: loggedCaching(call),
    max_tokens: options && (options.max_tokens ?? null),
    max_uses: options && (options.max_uses ?? null),
  };
}

export const isSameSettings = (a: CallSettings, b: CallSettings) =>
  a.advisor === b.advisor && a.caching === b.caching && a.max_tokens === b.max_tokens && a.max_uses === b.max_uses;

/** So few uses of another value may be someone trying it out. */
const STRAY_USES = 4;
const USES_KEPT = 500;

/** The latest uses of some settings, in whatever order they arrive. They show which values are still in use. */
export class RecentUses<Settings> {
  private uses: { at: number; settings: Settings }[] = [];
  private oldestKept = 0;

  add(at: number | null, settings: Settings) {
    if (at === null || at < this.oldestKept) return;
    this.uses.push({ at, settings });
    if (this.uses.length === 2 * USES_KEPT) this.oldestKept = this.oldestFirst()[0]?.at ?? 0;
  }

  oldestFirst() {
    this.uses = this.uses.sort((a, b) => a.at - b.at).slice(-USES_KEPT);
    return this.uses;
  }

  /**
   * A value has been replaced once it has been absent for far longer than it ever was before, which a clean switch
   * soon satisfies and the arms of an experiment never do.
   */
  inUse(names: (keyof Settings)[]): (settings: Settings) => boolean {
    const tests = names.map((name) => {
      const seen = new Map<unknown, { last: number; longestAbsence: number }>();
      let position = 0;
      for (const { settings } of this.oldestFirst()) {
        if (settings[name] === undefined) continue;
        const use = getOrCreate(seen, settings[name], () => ({ last: position, longestAbsence: 0 }));
        use.longestAbsence = Math.max(use.longestAbsence, position - use.last - 1);
        use.last = position++;
      }
      return (settings: Settings) => {
        const use = seen.get(settings[name]);
        if (!use) return settings[name] === undefined || position <= STRAY_USES;
        return position - use.last - 1 <= Math.max(STRAY_USES, 3 * use.longestAbsence);
      };
    });
    return (settings) => tests.every((test) => test(settings));
  }
}
