import type { Copy } from "@/lib/usage/copy";
import { linksOf } from "@/lib/usage/derive/links";

/** A copy's links as the store holds them. */
export interface LinkKeys {
  has: number[];
  wants: number[];
}

/**
 * A 53-bit hash, which takes a third of the room of an id and is far quicker to look up. Two links with one hash only
 * put two groups together, and `derive` gives the same for them either way. A change here needs a new DERIVE_VERSION.
 */
export function keyOf(link: string): number {
  let low = link.length;
  let high = 0x2545f491;
  for (let at = 0; at < link.length; at++) {
    low = Math.imul(low ^ link.charCodeAt(at), 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

export function linkKeysOf(copy: Copy): LinkKeys {
  const { has, wants } = linksOf(copy);
  return { has: has.map(keyOf), wants: wants.map(keyOf) };
}
