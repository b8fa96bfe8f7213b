import { createParser } from "eventsource-parser";
import { Rejection } from "@/lib/ingest/parts/fields";
import { readMessage } from "@/lib/ingest/parts/message";
import { applyRequest, type RequestFacts } from "@/lib/ingest/parts/request";
import { OpenStream } from "@/lib/ingest/parts/stream";
import { isObject, type JsonObject, objectOf, parseJson } from "@/lib/json";
import { LIMITS, megabytes } from "@/lib/limits";
import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";

/** Takes a body as it passes. Either method throws where the body cannot be read. */
export interface Observer {
  take(chunk: Uint8Array): void;
  end(): void;
}

type Keep = (record: LogRecord) => void;

export function recordOf(message: JsonObject, request: RequestFacts): LogRecord {
  const record = readMessage(message);
  applyRequest(record, request, message.content);
  return record;
}

/** Gathers a body that is one JSON object. */
export function jsonObserver(onValue: (value: JsonObject) => void): Observer {
  const chunks: Uint8Array[] = [];
  let size = 0;
  return {
    take(chunk) {
      size += chunk.length;
      if (size > LIMITS.recordBytes) throw new Rejection(`The body is over ${megabytes(LIMITS.recordBytes)}.`);
      chunks.push(chunk);
    },
    end() {
      const value = parseJson(Buffer.concat(chunks.splice(0)).toString());
      if (!isObject(value)) throw new Rejection("The body broke off, or is not JSON.");
      onValue(value);
    },
  };
}

/** Follows a stream's events. One that broke off still gives a record, which counts as unfinished. */
export function streamObserver(request: RequestFacts, keep: Keep): Observer {
  const decoder = new TextDecoder();
  const parts: LogRecord[] = [];
  let stream: OpenStream | undefined;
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
    take: (chunk) => parser.feed(decoder.decode(chunk, { stream: true })),
    end() {
      const [first, ...rest] = parts;
      if (first) keep(mergeRecords([first, ...rest]));
    },
  };
}

export function lineObserver(onLine: (line: string) => void): Observer {
  const decoder = new TextDecoder();
  let unfinished = "";
  return {
    take(chunk) {
      const [first, ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
      const lines = [unfinished + first, ...rest];
      unfinished = lines.pop() as string;
      for (const line of lines) if (line.trim()) onLine(line);
    },
    end() {
      if (unfinished.trim()) onLine(unfinished);
    },
  };
}

/** Undefined for a request of the batch that failed or expired, which is not billed. */
export function batchRecordOf(line: string): LogRecord | undefined {
  const { result } = objectOf(parseJson(line));
  if (!isObject(result)) throw new Rejection("A batch's results were not read to their end.");
  return result.type === "succeeded" ? { ...readMessage(objectOf(result.message)), service_tier: "batch" } : undefined;
}
