import { API_MISS_CAUSES, type MissCause } from "@/lib/usage/row";
import { promptOf, writesOf } from "@/lib/usage/tokens";
import { LIFE_MS } from "./cache-replay";
import type { Pass } from "./conversation";
import type { Caching } from "./sums";

/** A prompt that shrank below this share of the one before has started afresh. */
const SAME_PREFIX_SHARE = 0.9;

const PREFIX_CAUSES = new Set<MissCause | undefined>([...API_MISS_CAUSES, "prefix_changed"]);

/** A miss that no TTL would have prevented, and that a steady start of the prompt would. */
export const isPrefixMiss = ({ miss }: { miss?: MissCause }) => PREFIX_CAUSES.has(miss);

/** One thread's executor passes. Given them in order, it works out what each would read under either TTL. */
export class ExecutorChain {
  /** The setting that its tokens show. Undefined where they do not tell. */
  ttl: Caching | undefined;
  /** Whether its prefix ever changed. Undefined until a pass could have read what another left. */
  breaks: boolean | undefined;
  private previous: Pass | undefined;
  /** What its first pass read, which other threads share and so keep alive. */
  private sharedPrefix = 0;

  add(pass: Pass) {
    const { tokens } = pass;
    const prompt = promptOf(tokens);
    if (!pass.tariff.isExecutorPass || prompt === 0) return;
    const read = tokens.cache_read;
    const cached = read + writesOf(tokens);
    pass.cacheable = cached || (prompt < pass.tariff.minCachedPrompt ? 0 : prompt);
    pass.read5m = pass.read1h = pass.foretold = read;

    const { previous } = this;
    if (!previous) this.sharedPrefix = read;
    else if (
      previous.compactions === pass.compactions &&
      previous.tariff.model === pass.tariff.model &&
      previous.cacheable > 0 &&
      prompt >= SAME_PREFIX_SHARE * promptOf(previous.tokens)
    )
      this.follow(previous, pass);
    this.previous = pass;

    if (tokens.write_1h > 0) this.ttl = "1h";
    else if (tokens.write_5m > 0 && this.ttl !== "1h") this.ttl = "5m";
    else if (cached === 0 && pass.cacheable > 0) this.ttl ??= "off";
  }

  private follow(previous: Pass, pass: Pass) {
    const read = pass.tokens.cache_read;
    const gap = pass.time && previous.time ? pass.time - previous.time : 0;
    const readable = Math.max(read, Math.min(previous.cacheable, pass.cacheable));
    const hadExpired = gap > (this.ttl === "1h" ? LIFE_MS["1h"] : LIFE_MS["5m"]);
    const wasUncached = previous.tokens.cache_read + writesOf(previous.tokens) === 0;
    // What happened within the TTL is kept as logged, misses too, since another TTL would not have changed it.
    const whileAlive = hadExpired || wasUncached ? readable : read;
    const onceExpired = hadExpired ? read : Math.min(read, this.sharedPrefix);
    pass.read5m = gap <= LIFE_MS["5m"] ? whileAlive : onceExpired;
    pass.read1h = gap <= LIFE_MS["1h"] ? whileAlive : onceExpired;
    pass.isChained = true;
    pass.foretold = hadExpired
      ? Math.min(this.sharedPrefix, pass.cacheable)
      : Math.min(previous.cacheable, pass.cacheable);
    const hasHit = 2 * read >= readable;
    pass.wasForetold = hasHit !== hadExpired;

    if (!wasUncached) this.breaks ??= false;
    if (!pass.missed || !isPrefixMiss(pass.kind)) return;
    this.breaks = true;
    pass.broken = { ...pass.missed, read5m: gap <= LIFE_MS["5m"] ? readable - read : 0, read1h: readable - read };
  }
}
