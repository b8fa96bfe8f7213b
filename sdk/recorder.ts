import { Rejection, readDuration, readLabel } from "@/lib/ingest/parts/fields";
import { type RequestFacts, readRequest } from "@/lib/ingest/parts/request";
import { type JsonObject, objectOf } from "@/lib/json";
import { recordLine } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";
import type { Destination } from "./destinations";
import { Drops } from "./drops";
import { type Endpoint, vertexRegionOf } from "./endpoint";
import { type Caller, readLabels } from "./labels";
import { Losses } from "./losses";
import { batchRecordOf, jsonObserver, lineObserver, type Observer, recordOf, streamObserver } from "./observe";
import type { QueueOptions } from "./outbox";
import { Outbox } from "./outbox";

/** The most requests that one Message Batch can have. */
const LARGEST_BATCH = 100_000;

interface RecorderSettings extends QueueOptions {
  onDrop?(count: number, reason: string): void;
}

/** A request in flight, without its text. */
export interface Exchange {
  endpoint: Endpoint;
  url: string;
  time: number;
  labels: Partial<LogRecord>;
  facts: RequestFacts;
  /** Sees each of its records before that is sent. */
  onRecord?(record: LogRecord): void;
  /** The caller gave up before any answer, which the API may still bill. */
  onAbandoned?(): void;
}

export interface ResponseHead {
  url: string;
  headers: { get(name: string): string | null | undefined };
}

/** An observer that reports its own failures, and never throws. */
export interface SafeObserver extends Observer {
  /** Ends it without a record or a report. */
  abandon(): void;
}

export const isEventStream = ({ headers }: ResponseHead) => headers.get("content-type")?.includes("event-stream");

/** Turns responses into text-free records and sends them, for the middleware and the proxy alike. It never throws. */
export class Recorder {
  private readonly drops: Drops;
  private readonly live: Outbox;
  /** A batch's results arrive all at once. In a queue of their own they neither overflow nor crowd out live responses. */
  private readonly batched: Outbox;
  private readonly open = new Set<Observer>();

  private readonly losses = new Losses((line) => this.live.add(line));

  constructor(destination: Destination, { onDrop, ...options }: RecorderSettings = {}) {
    this.drops = new Drops(onDrop);
    this.live = new Outbox(destination, this.drop, options);
    this.batched = new Outbox(destination, this.drop, {
      ...options,
      maxQueue: Math.max(options.maxQueue ?? 0, LARGEST_BATCH),
    });
  }

  begin(endpoint: Endpoint, url: string, caller: Caller): Exchange {
    const labels = readLabels(caller, (reason) => this.drops.drop(0, reason));
    return { endpoint, url, time: Date.now(), labels, facts: readRequest({}) };
  }

  /** A request that cannot be read costs only what it would have added, such as the advisor's cap. */
  takeRequest(exchange: Exchange, body: unknown) {
    this.guarded(() => {
      exchange.facts = readRequest(objectOf(body));
    }, 0);
  }

  requestObserver(exchange: Exchange): SafeObserver {
    return this.contained(() => jsonObserver((body) => this.takeRequest(exchange, body)), 0);
  }

  takeMessage(exchange: Exchange, head: ResponseHead, message: JsonObject, more?: Partial<LogRecord>) {
    this.guarded(() => this.keep(exchange, head, { ...recordOf(message, exchange.facts), ...more }));
  }

  /** For a successful response's body, once it is decompressed. */
  responseObserver(exchange: Exchange, head: ResponseHead): SafeObserver {
    return this.contained(() => {
      if (exchange.endpoint === "batch_results") return lineObserver((line) => this.takeBatchResult(exchange, line));
      return isEventStream(head)
        ? streamObserver(exchange.facts, (record) => this.keep(exchange, head, record))
        : jsonObserver((message) => this.takeMessage(exchange, head, message));
    }, 1);
  }

  /** A count of 0 only warns. */
  readonly drop = (count: number, reason: string) => {
    if (count > 0) this.losses.add(count);
    this.drops.drop(count, reason);
  };

  /** For what is no response, such as a score, and so is missing from no total. */
  readonly dropOther = (count: number, reason: string) => this.drops.drop(count, reason);

  stats() {
    const { live, batched } = this;
    return { sent: live.sent + batched.sent, queued: live.queued + batched.queued, dropped: this.drops.total };
  }

  /** One try at sending. Resolves to whether every live response that was recorded before the call is stored. */
  async deliver() {
    const { live } = this;
    const recorded = live.sent + live.queued;
    await live.flush();
    return live.sent >= recorded || live.queued === 0;
  }

  /** Sends what waits, for as long as it would otherwise be lost. */
  async sendBeforeExit(timeoutMs: number) {
    this.losses.note();
    await Promise.all([this.live, this.batched].map((outbox) => outbox.sendAll(timeoutMs, true)));
    this.drops.warn();
  }

  /** Streams that are still open are recorded as far as they got. */
  saveAtExit() {
    for (const observer of this.open) observer.end();
    this.batched.saveAtExit();
    this.losses.note();
    this.live.saveAtExit();
  }

  async flush() {
    this.losses.note();
    await Promise.all([this.live.flush(), this.batched.flush()]);
    return this.stats();
  }

  /** Streams that are still open are recorded as far as they got. */
  async close(timeoutMs = 10_000) {
    for (const observer of this.open) observer.end();
    this.losses.note();
    await Promise.all([this.live.close(timeoutMs), this.batched.close(timeoutMs)]);
    // What closing dropped is noted in the spool, for the next process to tell the ledger.
    this.losses.note();
    await this.live.flush();
    this.drops.warn();
    return this.stats();
  }

  private keep({ url, time, labels, onRecord }: Exchange, head: ResponseHead, record: LogRecord) {
    const request_id = readLabel(head.headers.get("request-id"), "The request's id");
    // A record with neither id would be rejected where it arrives.
    const id = record.id || request_id;
    if (!id) throw new Rejection("The response has no id.");
    const region = record.region ?? vertexRegionOf([url, head.url]);
    const whole = { ...record, id, time, duration_ms: readDuration(Date.now() - time), request_id, region, ...labels };
    onRecord?.(whole);
    this.live.add(recordLine(whole));
  }

  /** Results can be fetched weeks after they were billed, so they are dated by their ids and not by the clock. */
  private takeBatchResult({ labels }: Exchange, line: string) {
    this.guarded(() => {
      const record = batchRecordOf(line);
      if (record) this.batched.add(recordLine({ ...record, ...labels }));
    });
  }

  /** Ends once, and at its first failure. */
  private contained(create: () => Observer, lost: number): SafeObserver {
    let inner: Observer | undefined = create();
    const stop = () => {
      this.open.delete(outer);
      inner = undefined;
    };
    const outer: SafeObserver = {
      abandon: stop,
      take: (chunk) => void (this.guarded(() => inner?.take(chunk), lost) || stop()),
      end: () => {
        this.guarded(() => inner?.end(), lost);
        stop();
      },
    };
    this.open.add(outer);
    return outer;
  }

  /** Whether the work succeeded. Only a Rejection's message is sure to quote nothing of the body. */
  private guarded(work: () => void, lost = 1): boolean {
    try {
      work();
      return true;
    } catch (error) {
      const what = lost ? "the response could not be read" : "the request could not be read";
      this.drop(lost, error instanceof Rejection ? `${what}: ${error.message}` : what);
      return false;
    }
  }
}
