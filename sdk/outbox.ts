import { setTimeout as sleep } from "node:timers/promises";
import { countOf } from "@/lib/collections";
import { Refusal } from "@/lib/ingest/remote/post";
import type { Destination } from "./destinations";
import type { Inherited } from "./spool";
import { Spool } from "./spool";

const BATCH_SIZE = 500;
const PAUSE_AFTER_FAILURE_MS = [500, 1000, 2000, 5000, 15_000, 30_000];
/** A kill loses no more than was recorded in this time. */
const SPOOL_EVERY_MS = 250;
/** How often an idle sender looks for what other processes have left. */
const LOOK_AROUND_MS = 60_000;
const MEGABYTE = 1024 * 1024;

export interface QueueOptions {
  maxQueue?: number;
  flushMs?: number;
  spool?: string | false;
  maxSpoolMb?: number;
}

/** A note of a loss must get through where there is no room for a record, and counts as none. */
const isNote = (line: string) => line.includes('"kind":"loss"');
const recordsIn = (lines: string[]) => countOf(lines, (line) => !isNote(line));

/** Lines on their way: in memory at first, then in the spool, and sent in batches until they are stored. */
export class Outbox {
  sent = 0;
  /** Those that are not in the spool: the newest, and any for which it had no room. */
  private queue: string[] = [];
  private readonly spool: Spool | undefined;
  private readonly maxQueue: number;
  private readonly flushMs: number;
  private isClosed = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly lookAround: NodeJS.Timeout | undefined;
  private spoolTimer: NodeJS.Timeout | undefined;
  private spooling = Promise.resolve();
  private sending: Promise<void> | undefined;
  private following: Promise<void> | undefined;
  private attempt = new AbortController();
  private failures = 0;
  private lastFailure = "the logger was closed";

  constructor(
    private readonly destination: Destination,
    protected readonly onDrop: (count: number, reason: string) => void,
    { maxQueue = 10_000, flushMs = 1000, spool: folder, maxSpoolMb = 256 }: QueueOptions,
  ) {
    this.maxQueue = maxQueue;
    this.flushMs = flushMs;
    if (!destination.spool || folder === false) return;
    this.spool = Spool.open({ ...destination.spool, folder, maxBytes: maxSpoolMb * MEGABYTE });
    if (!this.spool) onDrop(0, "no private folder can be written, so records wait in memory only");
    this.flushIn(flushMs);
    this.lookAround = setInterval(() => this.flushIn(0), LOOK_AROUND_MS).unref();
  }

  get queued() {
    return recordsIn(this.queue) + (this.spool?.size ?? 0);
  }

  add(line: string) {
    if (this.isClosed && !this.spool) return isNote(line) ? undefined : this.onDrop(1, "the logger was closed");
    if (this.queue.length >= this.maxQueue && !isNote(line)) return this.onDrop(1, "the queue is full");
    this.queue.push(line);
    if (this.spool) {
      if (this.queue.length === Math.min(BATCH_SIZE, this.maxQueue)) void this.save();
      this.spoolTimer ??= setTimeout(() => this.save(), SPOOL_EVERY_MS).unref();
    }
    if (this.queue.length >= BATCH_SIZE && this.failures === 0) void this.flush();
    else this.flushIn(this.flushMs);
  }

  /** One try at all that waits. What fails stays, and is tried again later. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.isClosed) return this.save();
    // A try that is under way may have begun before the latest line came, so one more follows it.
    if (this.sending) {
      this.following ??= this.sending.then(() => {
        this.following = undefined;
        return this.failures === 0 && this.queued > 0 ? this.flush() : undefined;
      });
      return this.following;
    }
    this.sending = this.drain().finally(() => {
      this.sending = undefined;
      if (this.failures > 0 || this.queued > 0) this.flushIn(this.pauseMs);
    });
    return this.sending;
  }

  /** Keeps trying until nothing waits or the time is up. With `isSafeOnDisk`, what is in the spool gets only one try. */
  async sendAll(timeoutMs: number, isSafeOnDisk = false) {
    const patience = new AbortController();
    const { signal } = patience;
    const deadline = setTimeout(() => {
      patience.abort();
      this.attempt.abort();
    }, timeoutMs);
    const hasMore = () => this.queue.length > 0 || (this.queued > 0 && !(isSafeOnDisk && this.failures > 0));
    for (await this.flush(); hasMore() && !signal.aborted && !this.isClosed; await this.flush()) {
      if (this.failures > 0) await sleep(Math.min(this.pauseMs, 1000), undefined, { signal }).catch(() => {});
      if (signal.aborted) break;
    }
    clearTimeout(deadline);
  }

  /** What is in the spool after the time is up stays there for the next process. What is only in memory is dropped. */
  async close(timeoutMs: number) {
    await this.sendAll(timeoutMs);
    this.isClosed = true;
    clearInterval(this.lookAround);
    await this.save();
    const lost = recordsIn(this.queue.splice(0));
    if (lost > 0) this.onDrop(lost, this.lastFailure);
    this.spool?.release();
  }

  /** For a process that is ending, and can wait for nothing. */
  saveAtExit() {
    const lines = this.queue.splice(0);
    if (lines.length === 0) return;
    try {
      if (this.spool) this.spool.appendAtExit(lines);
      else (this.destination.sendAtExit as (text: string) => void)(lines.join(""));
    } catch {
      this.onDrop(recordsIn(lines), "the process ended, and no disk could be written");
    }
  }

  private get pauseMs() {
    return PAUSE_AFTER_FAILURE_MS[Math.min(this.failures, PAUSE_AFTER_FAILURE_MS.length - 1)] as number;
  }

  /** A log must never keep its program alive. */
  private flushIn(ms: number) {
    if (!this.isClosed) this.timer ??= setTimeout(() => this.flush(), ms).unref();
  }

  /** Moves the queue to the spool, as far as there is room. Where the disk fails, the lines stay in memory. */
  private save(): Promise<void> {
    clearTimeout(this.spoolTimer);
    this.spoolTimer = undefined;
    const { spool } = this;
    const move = async () => {
      while (spool && this.queue.length > 0) {
        const saved = await spool.append(this.queue.slice(0, BATCH_SIZE));
        if (saved === 0) break;
        this.queue.splice(0, saved);
      }
      const notes = spool ? this.queue.filter(isNote) : [];
      const saved = new Set(notes.slice(0, notes.length > 0 ? await spool?.append(notes, true) : 0));
      if (saved.size > 0) this.queue = this.queue.filter((line) => !saved.has(line));
    };
    this.spooling = this.spooling.then(move).catch(() => {});
    return this.spooling;
  }

  private async drain() {
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    try {
      await this.save();
      for await (const file of this.spooledFiles()) {
        if (file.lines.length > 0) await this.deliver(file.lines, signal, file.inherited);
        await file.remove().catch(() => {});
      }
      // With a spool, the queue holds only what came meanwhile or found no room, and saving it again tells which.
      await this.save();
      if (this.queue.length > 0 && (this.spool?.size ?? 0) === 0) await this.drainQueue(signal);
      this.failures = 0;
    } catch (error) {
      this.failures++;
      if (signal.aborted) return;
      this.lastFailure = (error as Error).message;
      if (error instanceof Refusal) this.onDrop(0, `${error.message} The records are kept until that is mended`);
    }
  }

  /** A disk that fails must not keep the queue from being sent. */
  private async *spooledFiles() {
    try {
      yield* this.spool?.files() ?? [];
    } catch {}
  }

  /** In turn with `save`, since both take lines from the front of the queue. */
  private drainQueue(signal: AbortSignal) {
    const sent = this.spooling.then(async () => {
      while (this.queue.length > 0) {
        const batch = this.queue.slice(0, BATCH_SIZE);
        await this.deliver(batch, signal);
        this.queue.splice(0, batch.length);
      }
    });
    this.spooling = sent.catch(() => {});
    return sent;
  }

  private async deliver(lines: string[], signal: AbortSignal, inherited?: Inherited) {
    const { rejected, reason, user } = await this.destination.send(lines.join(""), signal, inherited);
    this.sent += Math.max(0, recordsIn(lines) - rejected);
    if (rejected > 0) this.onDrop(Math.min(rejected, recordsIn(lines)), reason ?? "the server rejected them");
    if (user) await this.spool?.noteUser(user).catch(() => {});
  }
}
