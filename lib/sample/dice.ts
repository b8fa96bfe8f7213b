import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

/** Seeded chance: the same seed gives the same logs. */
export class Dice {
  private readonly generator;

  constructor(seed: number) {
    this.generator = xoroshiro128plus(seed);
  }

  between([low, high]: readonly [number, number]): number {
    return unsafeUniformIntDistribution(Math.round(low), Math.round(high), this.generator);
  }

  chance(probability = 0): boolean {
    return this.between([0, 999_999]) < probability * 1_000_000;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between([0, items.length - 1])] as Item;
  }

  /** Looks as random as a real id, which matters to the store's indexes. */
  id(prefix: string): string {
    return `${prefix}_synthetic${[0, 1].map(() => this.between([36 ** 5, 36 ** 6 - 1]).toString(36)).join("")}`;
  }
}
