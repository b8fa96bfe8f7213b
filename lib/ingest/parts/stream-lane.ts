import { type JsonObject, objectOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { Rejection } from "./fields";
import type { OpenStream } from "./stream";

/** Streams that run at once give themselves away long before so many have started. */
const STREAMS_TO_TRUST = 100;

const NO_START = "A stream's final usage has no message_start before it, so its id and model are unknown.";
const TANGLED =
  "Several streams overlap here, and their events cannot be told apart. Log a request_id beside each event, or log the final messages.";

/**
 * The streams that nothing in the log tells apart. One that starts before the last has ended may follow one that broke
 * off, or run beside it. Its records wait until that is clear, since a stream given another's usage would stay wrong.
 */
export class StreamLane {
  current: OpenStream | undefined;
  private hasEnded = true;
  private unended = 0;
  private startsSinceOverlap = 0;
  private isTangled = false;
  private held: LogRecord[] = [];

  constructor(private readonly emit: (record: LogRecord) => void) {}

  get isIdle() {
    return !this.current && this.unended === 0;
  }

  start() {
    if (!this.hasEnded) this.startsSinceOverlap = 0;
    else if (++this.startsSinceOverlap >= STREAMS_TO_TRUST) this.settle();
    this.current = undefined;
    this.hasEnded = false;
    this.unended++;
  }

  read(event: JsonObject, time: number | undefined) {
    const isDelta = event.type === "message_delta";
    const isFinal = isDelta && Boolean(objectOf(event.delta).stop_reason);
    if (isFinal && this.hasEnded && this.unended > 0) this.isTangled = true;
    if (this.isTangled) return this.discard(isFinal);
    if (isDelta && !this.current) throw new Rejection(NO_START);

    const record = this.current?.read(event, time);
    if (record && this.unended > Number(!this.hasEnded)) this.held.push(record);
    else if (record) this.emit(record);
    if (!this.hasEnded && (isFinal || event.type === "message_stop")) {
      this.hasEnded = true;
      this.unended--;
    }
    if (event.type === "message_stop") this.current = undefined;
  }

  /** Takes the streams that never ended to have broken off. */
  settle() {
    for (const record of this.held.splice(0)) this.emit(record);
    this.unended = 0;
    this.isTangled = false;
  }

  private discard(isFinal: boolean) {
    this.held = [];
    if (!isFinal) return;
    this.current = undefined;
    this.hasEnded = true;
    if (--this.unended === 0) this.isTangled = false;
    throw new Rejection(TANGLED);
  }
}
