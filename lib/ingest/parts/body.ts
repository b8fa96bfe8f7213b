import { createParser } from "eventsource-parser";
import { type JsonObject, objectOf, objectsOf, parseJson } from "@/lib/json";
import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";
import { Rejection } from "./fields";
import { isMessage, readMessage } from "./message";
import { OpenStream } from "./stream";

export interface Body {
  record: LogRecord;
  /** Its content blocks. */
  blocks: unknown;
}

/** A body's JSON, or the list of its events where it is a saved stream. */
export function parseBody(text: string): unknown {
  if (!/^\s*(?:event|data)?:/.test(text)) return parseJson(text);
  const events: unknown[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseJson(data)) }).feed(`${text}\n\n`);
  return events;
}

/** The one response in the body of an HTTP answer: a message, or the events of its stream. */
export function readBody(logged: unknown): Body | undefined {
  const body = typeof logged === "string" ? parseBody(logged) : logged;
  if (body === undefined && typeof logged === "string" && /^\s*\{.{0,200}"id":\s*"msg_/s.test(logged))
    throw new Rejection("The response's body is not valid JSON. The capture may have cut it short.");
  return isMessage(body) ? { record: readMessage(body), blocks: body.content } : readEvents(objectsOf(body));
}

function readEvents(events: JsonObject[]): Body | undefined {
  const message = events.find(({ type }) => type === "message_start")?.message;
  if (!message) return undefined;
  const opening = readMessage(objectOf(message));
  opening.stop_reason ??= null;
  const stream = new OpenStream(opening.id, objectOf(objectOf(message).usage));
  return {
    record: mergeRecords([opening, ...events.flatMap((event) => stream.read(event) ?? [])]),
    blocks: events.map((event) => event.content_block),
  };
}
