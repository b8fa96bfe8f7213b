const WARNING_GAP_MS = 60_000;

/** Counts what could not be logged, and tells the user's callback or else warns. */
export class Drops {
  total = 0;
  private readonly untold = new Set<string>();
  private warnedAt = 0;

  constructor(private readonly onDrop?: (count: number, reason: string) => void) {}

  readonly drop = (count: number, reason: string) => {
    this.total += count;
    const { onDrop } = this;
    // A faulty callback must not reach the caller's request either.
    if (onDrop) return void (async () => onDrop(count, reason))().catch(() => {});
    this.untold.add(reason);
    if (Date.now() - this.warnedAt >= WARNING_GAP_MS) this.warn();
  };

  warn() {
    if (this.untold.size === 0) return;
    process.emitWarning(`Advisor Ledger: ${[...this.untold].join("; ")} (responses dropped so far: ${this.total})`);
    this.untold.clear();
    this.warnedAt = Date.now();
  }
}
