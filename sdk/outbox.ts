import { setTimeout as sleep } from "node:timers/promises";

const BATCH_SIZE = 500;
const PAUSE_AFTER_FAILURE_MS = [500, 1000, 2000, 5000, 15_000, 30_000];

/** Resolves once the lines are stored. */
export type Send = (lines: string, signal: AbortSignal) => Promise<void>;

interface OutboxSettings {
  send: Send;
  isFinal(error: unknown): boolean;
  onDrop(count: number, reason: string): void;
  maxQueue: number;
  flushMs: number;
}

/** A bounded queue of lines, sent in batches, in order, and again after a failure. */
export class Outbox {
  sent = 0;
  private readonly queue: string[] = [];
  private readonly stopped = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;
  private failures = 0;
  private lastFailure = "the logger was closed";

  constructor(private readonly settings: OutboxSettings) {}

  get queued() {
    return this.queue.length;
  }

  add(line: string) {
    if (this.stopped.signal.aborted) return this.settings.onDrop(1, "the logger was closed");
    if (this.queue.length >= this.settings.maxQueue) return this.settings.onDrop(1, "the queue is full");
    this.queue.push(line);
    if (this.queue.length >= BATCH_SIZE && this.failures === 0) void this.flush();
    else this.flushIn(this.settings.flushMs);
  }

  /** One try at all that is queued. What fails stays, and is tried again later. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.sending ??= this.drain().finally(() => {
      this.sending = undefined;
      if (this.queue.length > 0) this.flushIn(this.pauseMs);
    });
    return this.sending;
  }

  /** Keeps trying until the deadline, and then drops what is left. */
  async close(timeoutMs: number) {
    const { signal } = this.stopped;
    const deadline = setTimeout(() => this.stopped.abort(), timeoutMs);
    for (await this.flush(); this.queue.length > 0 && !signal.aborted; await this.flush()) {
      await sleep(Math.min(this.pauseMs, 1000), undefined, { signal }).catch(() => {});
    }
    clearTimeout(deadline);
    this.stopped.abort();
    if (this.queue.length > 0) this.settings.onDrop(this.queue.splice(0).length, this.lastFailure);
  }

  private get pauseMs() {
    return PAUSE_AFTER_FAILURE_MS[Math.min(this.failures, PAUSE_AFTER_FAILURE_MS.length - 1)] as number;
  }

  /** A log must never keep its program alive. */
  private flushIn(ms: number) {
    if (!this.stopped.signal.aborted) this.timer ??= setTimeout(() => this.flush(), ms).unref();
  }

  private async drain() {
    while (this.queue.length > 0 && !this.stopped.signal.aborted) {
      const batch = this.queue.slice(0, BATCH_SIZE);
      try {
        await this.settings.send(batch.join(""), this.stopped.signal);
        this.sent += batch.length;
        this.failures = 0;
      } catch (error) {
        if (!this.stopped.signal.aborted) this.lastFailure = (error as Error).message;
        if (!this.settings.isFinal(error)) return void this.failures++;
        this.settings.onDrop(batch.length, this.lastFailure);
      }
      this.queue.splice(0, batch.length);
    }
  }
}
