import { createParser } from "eventsource-parser";
import { readMessage } from "@/lib/ingest/parts/message";
import { applyRequest, type RequestFacts } from "@/lib/ingest/parts/request";
import { OpenStream } from "@/lib/ingest/parts/stream";
import { type JsonObject, objectOf, parseJson } from "@/lib/json";
import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";

export interface Observer {
  take(chunk: Uint8Array): void;
  /** The text-free record, or undefined where no response had begun. Throws where it could not be read. */
  end(): LogRecord | undefined;
}

export function recordOf(message: JsonObject, request: RequestFacts): LogRecord {
  const record = readMessage(message);
  applyRequest(record, request, message.content);
  return record;
}

/** Follows a stream's events. One that broke off still gives a record, which counts as unfinished. */
export function streamObserver(request: RequestFacts): Observer {
  const decoder = new TextDecoder();
  const parts: LogRecord[] = [];
  let stream: OpenStream | undefined;
  let failure: unknown;
  const parser = createParser({
    onEvent({ event: type, data }) {
      if (type === "content_block_delta") return;
      const event = objectOf(parseJson(data));
      if (event.type === "message_start") {
        const record = recordOf(objectOf(event.message), request);
        stream = new OpenStream(record.id, objectOf(objectOf(event.message).usage), request);
        parts.push({ ...record, stop_reason: record.stop_reason ?? null });
      } else {
        const part = stream?.read(event, Date.now());
        if (part) parts.push(part);
      }
    },
  });
  return {
    take(chunk) {
      try {
        parser.feed(decoder.decode(chunk, { stream: true }));
      } catch (error) {
        failure ??= error;
      }
    },
    end() {
      if (failure) throw failure;
      const [first, ...rest] = parts;
      return first && mergeRecords([first, ...rest]);
    },
  };
}

/** The same response, read at the caller's pace. A clone would keep the request alive after the caller has left it. */
export function watched(response: Response, take: Observer["take"], onEnd: () => void): Response {
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await reader.read().catch((error) => {
          onEnd();
          throw error;
        });
        if (done) {
          onEnd();
          controller.close();
        } else {
          take(value);
          controller.enqueue(value);
        }
      },
      cancel(reason) {
        onEnd();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
  return Object.defineProperty(new Response(body, response), "url", { value: response.url });
}
