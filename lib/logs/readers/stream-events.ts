import { applyContext, conversationIn, requestIn, timeIn } from "../context";
import { Rejection } from "../fields";
import { type JsonObject, objectOf } from "../json";
import { readMessage } from "../message";
import type { ReaderFactory } from "../reader";
import { isStreamEvent, OpenStream } from "../stream";

/** Streams that a service logs at the same time can be told apart only by what is logged around their events. */
function streamKey(envelopes: JsonObject[]): string {
  const requestId = envelopes.map((envelope) => envelope.request_id ?? envelope.requestId).find(Boolean);
  return JSON.stringify([conversationIn(envelopes), requestId]);
}

/** The events of streamed responses, from saved SSE or one a line. */
export const streamEventsReader: ReaderFactory = (reading) => {
  const streams = new Map<string, OpenStream>();

  function start(key: string, message: JsonObject, envelopes: JsonObject[]) {
    streams.delete(key);
    const record = readMessage(message);
    applyContext(record, envelopes, reading);
    record.stop_reason ??= null;
    record.id ||= reading.identify([record.usage?.iterations, record.model, record.time]);
    streams.set(key, new OpenStream(record.id, objectOf(message.usage), requestIn(envelopes)));
    reading.emit(record);
  }

  return {
    read(event, envelopes) {
      if (!isStreamEvent(event)) return false;
      if (event.type === "content_block_delta" || event.type === "ping") return true;
      const around = [event, ...envelopes];
      const key = streamKey(around);
      const stream = streams.get(key);
      if (event.type === "message_start") start(key, objectOf(event.message), around);
      else if (event.type === "message_stop") streams.delete(key);
      else if (stream) {
        const record = stream.read(event, timeIn(around, reading));
        if (record) reading.emit(record);
      } else if (event.type === "message_delta") {
        throw new Rejection("A stream's final usage has no message_start before it, so its id and model are unknown.");
      }
      return true;
    },
    remembers: () => streams.size > 0,
  };
};
