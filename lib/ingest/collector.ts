import { sumOf } from "@/lib/collections";
import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";
import { promptOf } from "@/lib/usage/tokens";
import type { Place } from "./file-report";
import { digestOf, Repeats } from "./made-up-ids";
import type { RecordSink } from "./read-source";
import type { LoggedCopy } from "./types";

const COPIES_PER_PART = 1000;
/** The latest copies wait for the next part, since more of their lines may follow. */
const COPIES_HELD_BACK = 50;
/** An id that a gateway gives to every response comes again long before so many others have. */
const IDS_REMEMBERED = 2000;
/** Without a request id, this much time between two equal lines of a transcript makes them two responses. */
const LINES_APART_MS = 60_000;

/** The lines or events of one response. */
interface Gathering {
  key: string;
  place: Place;
  parts: [LogRecord, ...LogRecord[]];
}

const promptIn = ({ usage }: LogRecord) => sumOf(usage?.iterations ?? [], promptOf);

/** Responses under one id are told apart by their counts, time and labels, and else by their number among equals. */
const likenessOf = (record: LogRecord) => digestOf({ ...record, tools: undefined, duration_ms: undefined });

/** Whether a record is more of the same response, even where a gateway gives every response one id. */
function continues({ parts }: Gathering, next: LogRecord): boolean {
  if (!next.usage) return true;
  const requestId = parts.find((part) => part.request_id)?.request_id;
  if (requestId && next.request_id && (next.source || requestId !== next.request_id))
    return requestId === next.request_id;
  const finished = parts.find((part) => part.usage?.final);
  if (!finished)
    return Boolean(next.usage.final) || (next.source === "claude_code" && promptIn(next) === promptIn(parts[0]));
  const isSoon = Math.abs((next.time ?? 0) - (parts.at(-1)?.time ?? next.time ?? 0)) < LINES_APART_MS;
  return next.source === "claude_code" && isSoon && promptIn(next) === promptIn(next.usage.final ? finished : parts[0]);
}

/** Gathers one file's records into parts, making one copy of the lines of each response. */
export class Collector implements RecordSink {
  private readonly gatherings: Gathering[] = [];
  private readonly latestByKey = new Map<string, Gathering>();
  /** The first copy under each recent id, or null once the id has come again. */
  private readonly recentIds = new Map<string, LogRecord | null>();
  private readonly repeats = new Repeats();

  constructor(private readonly send: (copies: LoggedCopy[]) => Promise<void>) {}

  /** True where the copies of later lines depend on earlier ones. */
  get remembers() {
    return this.repeats.size > 0;
  }

  add(record: LogRecord, place: Place) {
    // What a subagent, another session or another source says of a response stays a copy of its own.
    const key = record.source ? `${record.id} ${record.conversation} ${record.thread}` : record.id;
    const latest = this.latestByKey.get(key);
    if (
      latest &&
      !record.given &&
      !latest.parts[0].given &&
      record.reader === latest.parts[0].reader &&
      continues(latest, record)
    ) {
      latest.parts.push(record);
      return;
    }
    const gathering: Gathering = { key, place, parts: [record] };
    this.gatherings.push(gathering);
    this.latestByKey.set(key, gathering);
  }

  breathe() {
    return this.gatherings.length >= COPIES_PER_PART ? this.send(this.take(COPIES_HELD_BACK)) : undefined;
  }

  take(heldBack = 0): LoggedCopy[] {
    return this.gatherings.splice(0, this.gatherings.length - heldBack).map((gathering) => {
      const { key, place, parts } = gathering;
      if (this.latestByKey.get(key) === gathering) this.latestByKey.delete(key);
      const record = mergeRecords(parts);
      // A transcript repeats its own lines, and its times tell its responses apart.
      if (!record.source && record.repeat === undefined) this.numberRepeat(record);
      return { record, entry: place.entry, line: place.line };
    });
  }

  private numberRepeat(record: LogRecord) {
    const first = this.recentIds.get(record.id);
    if (first) this.repeats.next(likenessOf(first));
    if (first !== undefined) {
      record.repeat = this.repeats.next(likenessOf(record)) || undefined;
      this.recentIds.delete(record.id);
    } else if (this.recentIds.size >= IDS_REMEMBERED) {
      for (const id of [...this.recentIds.keys()].slice(0, IDS_REMEMBERED / 2)) this.recentIds.delete(id);
    }
    this.recentIds.set(record.id, first === undefined ? record : null);
  }
}
