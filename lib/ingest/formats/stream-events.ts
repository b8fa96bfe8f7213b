import { getOrCreate } from "@/lib/collections";
import { applyContext, conversationIn, requestIn, timeIn } from "@/lib/ingest/parts/context";
import { readMessage } from "@/lib/ingest/parts/message";
import { isStreamEvent, OpenStream } from "@/lib/ingest/parts/stream";
import { StreamLane } from "@/lib/ingest/parts/stream-lane";
import { type JsonObject, objectOf } from "@/lib/json";
import type { ReaderFactory } from "./reader";

const STREAM_ID_KEY = /^(?:req(?:uest)?|trace|correlation|stream|call)[_-]?id$/i;

/** Streams that a service logs at the same time can be told apart only by what is logged around their events. */
function laneKey(envelopes: JsonObject[]): string {
  const ids = envelopes.flatMap((envelope) =>
    Object.keys(envelope)
      .filter((key) => STREAM_ID_KEY.test(key))
      .sort()
      .map((key) => envelope[key]),
  );
  return JSON.stringify([conversationIn(envelopes), ids]);
}

/** The events of streamed responses, from saved SSE or one a line. */
export const streamEventsReader: ReaderFactory = (context) => {
  const lanes = new Map<string, StreamLane>();

  function start(lane: StreamLane, message: JsonObject, envelopes: JsonObject[]) {
    // First, so that the later events of a stream whose opening is rejected cannot fall to the one before.
    lane.start();
    const record = readMessage(message);
    applyContext(record, envelopes, context);
    record.stop_reason ??= null;
    if (!record.id) context.identify(record, [record.usage?.iterations, record.model, record.time]);
    lane.current = new OpenStream(record.id, objectOf(message.usage), requestIn(envelopes));
    context.emit(record);
  }

  return {
    read(event, envelopes) {
      if (!isStreamEvent(event)) return false;
      if (event.type === "content_block_delta" || event.type === "ping") return true;
      const around = [event, ...envelopes];
      const key = laneKey(around);
      const lane = getOrCreate(lanes, key, () => new StreamLane((record) => context.emit(record)));
      if (event.type === "message_start") start(lane, objectOf(event.message), around);
      else lane.read(event, timeIn(around, context));
      if (lane.isIdle) lanes.delete(key);
      return true;
    },
    remembers: () => lanes.size > 0,
    end() {
      for (const lane of lanes.values()) lane.settle();
    },
  };
};
