import { sumOf } from "@/lib/collections";

/** How often each whole number occurred. Its size follows the range of the values, and not how many there are. */
export class Histogram {
  readonly counts = new Map<number, number>();

  static of(parts: Iterable<Histogram>): Histogram {
    const whole = new Histogram();
    for (const part of parts) for (const [value, times] of part.counts) whole.add(value, times);
    return whole;
  }

  add(value: number, times = 1) {
    this.counts.set(value, (this.counts.get(value) ?? 0) + times);
  }

  count(matches: (value: number) => boolean = () => true): number {
    return sumOf(this.counts, ([value, times]) => (matches(value) ? times : 0));
  }

  total(): number {
    return sumOf(this.counts, ([value, times]) => value * times);
  }

  /** The nth smallest value, from 1. */
  nth(rank: number): number | null {
    let seen = 0;
    for (const [value, times] of [...this.counts].sort((a, b) => a[0] - b[0])) {
      seen += times;
      if (seen >= rank) return value;
    }
    return null;
  }

  /** The nearest-rank quantile, or null when there is nothing to rank. */
  quantile(share: number): number | null {
    return this.nth(Math.ceil(share * this.count()));
  }
}
