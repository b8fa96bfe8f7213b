import { DAY_MS } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";

/** So few uses of something else may be someone trying it out. */
const STRAY_USES = 4;

interface Day {
  uses: number;
  first: number;
  last: number;
}

/** When something was used. It is kept by the day, so more uses do not make it larger. */
export class Activity {
  private readonly days = new Map<number, Day>();
  undated = 0;

  static of(parts: Activity[]): Activity {
    const whole = new Activity();
    for (const part of parts) {
      whole.undated += part.undated;
      for (const { first, last, uses } of part.days.values()) whole.add(first, last, uses);
    }
    return whole;
  }

  add(first: number | null, last = first, uses = 1) {
    if (first === null || last === null) {
      this.undated += uses;
      return;
    }
    const index = Math.floor(first / DAY_MS);
    const day = this.days.get(index);
    if (!day) this.days.set(index, { uses, first, last });
    else {
      day.uses += uses;
      day.first = Math.min(day.first, first);
      day.last = Math.max(day.last, last);
    }
  }

  get dated(): number {
    return sumOf(this.days.values(), (day) => day.uses);
  }

  get activeDays(): number {
    return this.days.size;
  }

  get first(): number {
    return Math.min(...[...this.days.values()].map((day) => day.first));
  }

  get last(): number {
    return Math.max(...[...this.days.values()].map((day) => day.last));
  }

  /**
   * It has been replaced once the others have run without it for far longer than they ever did before, which a clean
   * switch soon satisfies and the arms of an experiment never do.
   */
  wasReplacedBy(others: Activity): boolean {
    const own = [...this.days.values()].sort((a, b) => a.first - b.first);
    if (own.length === 0) return false;
    const since = others.usesBetween(this.last, Infinity);
    if (since <= STRAY_USES) return false;
    const usualAbsence = others.usesBetween(this.first, this.last) / this.dated;
    return (
      since > 10 * usualAbsence &&
      own.every((day, index) => since > 3 * others.usesBetween(own[index - 1]?.last ?? day.first, day.first))
    );
  }

  /** Takes a day's uses as evenly spread from its first to its last. */
  private usesBetween(start: number, end: number): number {
    return sumOf(this.days.values(), ({ uses, first, last }) => {
      if (first === last) return first > start && first < end ? uses : 0;
      return (uses * Math.max(0, Math.min(last, end) - Math.max(first, start))) / (last - first);
    });
  }
}
