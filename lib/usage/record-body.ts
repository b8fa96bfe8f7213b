import type { Copy } from "./copy";
import type { Iteration, LogRecord } from "./record";
import { RECORD_KINDS } from "./record";

// How a record crosses between threads and lies in a store: as a JSON list, which is half the size of the object and
// twice as quick to write and parse. Stores hold these lists, so a place never changes. A new field needs none.

type Or0<Field extends keyof LogRecord> = Exclude<LogRecord[Field], undefined> | 0;

type ListedIteration = [
  type: string | 0,
  model: string | 0,
  input: number,
  cacheRead: number,
  write5m: number,
  write1h: number,
  output: number,
  searches: number,
];

/** 0 stands for what is absent. */
type Listed = [
  kind: number,
  id: string,
  reader: number | null,
  source: number,
  time: Or0<"time">,
  requestId: Or0<"request_id">,
  model: Or0<"model">,
  conversation: Or0<"conversation">,
  thread: Or0<"thread">,
  project: Or0<"project">,
  branch: Or0<"branch">,
  effort: Or0<"effort">,
  stopReason: Or0<"stop_reason">,
  advisorModel: Or0<"advisor_model">,
  advisorOptions: Or0<"advisor_options">,
  tags: Or0<"tags">,
  itemised: 0 | 1,
  final: 0 | 1,
  iterations: ListedIteration[] | 0,
  others: Partial<LogRecord> | 0,
  tools?: LogRecord["tools"],
];

const SOURCES: LogRecord["source"][] = [undefined, "claude_code", "managed_agents"];

/** How the body of every run begins, for a store that counts them without parsing. */
export const RUN_OPENING = `[${RECORD_KINDS.indexOf("run")},`;

const listIteration = (pass: Iteration): ListedIteration => [
  pass.type === "message" ? 0 : pass.type,
  pass.model ?? 0,
  pass.input,
  pass.cache_read,
  pass.write_5m,
  pass.write_1h,
  pass.output,
  pass.searches,
];

const iterationIn = (listed: ListedIteration): Iteration => ({
  type: listed[0] || "message",
  model: listed[1] || undefined,
  input: listed[2],
  cache_read: listed[3],
  write_5m: listed[4],
  write_1h: listed[5],
  output: listed[6],
  searches: listed[7],
});

/** The fields that are set and have no place of their own. */
function othersOf<Holder extends object>(holder: Holder, placed: Set<string>): Partial<Holder> | undefined {
  let others: Partial<Holder> | undefined;
  for (const field in holder) {
    if (holder[field] === undefined || placed.has(field)) continue;
    others ??= {};
    others[field] = holder[field];
  }
  return others;
}

export function bodyOf(record: Copy["record"]): string {
  const isPlain = record.usage && !othersOf(record.usage, PLACED_OF_USAGE);
  const usage = isPlain ? record.usage : undefined;
  const others = othersOf(record, PLACED);
  const listed: Listed = [
    RECORD_KINDS.indexOf(record.kind),
    record.id,
    record.reader ?? null,
    SOURCES.indexOf(record.source),
    record.time ?? 0,
    record.request_id ?? 0,
    record.model ?? 0,
    record.conversation ?? 0,
    record.thread ?? 0,
    record.project ?? 0,
    record.branch ?? 0,
    record.effort ?? 0,
    record.stop_reason === undefined ? 0 : record.stop_reason,
    record.advisor_model ?? 0,
    record.advisor_options ?? 0,
    record.tags ?? 0,
    usage?.itemised ? 1 : 0,
    usage?.final ? 1 : 0,
    usage?.iterations.map(listIteration) ?? 0,
    usage === record.usage ? (others ?? 0) : { ...others, usage: record.usage },
  ];
  if (record.tools) listed.push(record.tools);
  return JSON.stringify(listed);
}

export function recordIn(body: string): Copy["record"] {
  const listed = JSON.parse(body) as Listed;
  const record: LogRecord = {
    kind: RECORD_KINDS[listed[0]] as LogRecord["kind"],
    id: listed[1],
    reader: listed[2] ?? undefined,
    source: SOURCES[listed[3]],
    time: listed[4] || undefined,
    request_id: listed[5] || undefined,
    model: listed[6] || undefined,
    conversation: listed[7] || undefined,
    thread: listed[8] || undefined,
    project: listed[9] || undefined,
    branch: listed[10] || undefined,
    effort: listed[11] || undefined,
    stop_reason: listed[12] === 0 ? undefined : listed[12],
    advisor_model: listed[13] || undefined,
    advisor_options: listed[14] || undefined,
    tags: listed[15] || undefined,
    usage: listed[18]
      ? {
          itemised: listed[16] ? true : undefined,
          final: listed[17] ? true : undefined,
          iterations: listed[18].map(iterationIn),
        }
      : undefined,
    tools: listed[20],
  };
  return listed[19] ? Object.assign(record, listed[19]) : record;
}

// `recordIn` sets every field that has a place, so the smallest record shows which do.
const PLACED = new Set(Object.keys(recordIn("[0]")));
const PLACED_OF_USAGE = new Set(["itemised", "final", "iterations"]);
