import { createHash } from "node:crypto";
import { ascending, groupBy, isSameData, sumOf } from "@/lib/collections";
import { type Copy, NO_ID, readerOf } from "@/lib/usage/copy";
import { showsCache } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";
import { promptOf } from "@/lib/usage/tokens";
import { type Merged, merge } from "./merged";

/** Separates a logged id from the hash that tells apart responses which share it, as in `msg_1~3fa94c07be12`. */
const APART = "~";

/** The logged id under which the copies of a record are found. */
export const loggedIdOf = (id: string) => id.replace(/(?:~[\da-f]{12})+$/, "");

export const apart = (id: string, facts: unknown) =>
  id + APART + createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 12);

/** Sorts copies into records: one response never counts twice, and responses that differ never merge. */
export function identify(copies: Copy[]): Merged[] {
  const records: Merged[] = [];
  for (const [id, same] of groupBy(copies, idFinder(copies))) {
    if (same[0].record.kind !== "response") records.push(merge(id, same));
    else if (id.startsWith(NO_ID)) tellApart(id, same, ownerOf, records);
    else if (same.length > 1 && isShared(same)) splitSharedId(id, same, records);
    else records.push(merge(id, same));
  }
  return records;
}

/**
 * A key for who made a request: its conversation and tags. A Claude Code fork repeats a transcript's line under a new
 * session, so a dated Claude Code record leaves the conversation out.
 */
function ownerOf({ source, time, conversation, tags }: LogRecord): string {
  const sortedTags = Object.entries(tags ?? {}).sort(([a], [b]) => ascending(a, b));
  return JSON.stringify([source === "claude_code" && time ? null : conversation, sortedTags]);
}

/**
 * Finds the id of the record that a copy belongs to. The copy may carry another: its request's id, or one that an older
 * reader made up.
 */
function idFinder(copies: Copy[]): (copy: Copy) => string {
  const successors = new Map<string, string>();
  const requests = new Set<string>();
  for (const { record } of copies) {
    for (const former of record.former_ids ?? []) successors.set(former + ownerOf(record), record.id);
    if (record.id === record.request_id) requests.add(record.id);
  }
  if (successors.size + requests.size === 0) return ({ record }) => record.id;
  const withMessageId = copies.filter(
    ({ record }) => requests.has(record.request_id ?? "") && record.id !== record.request_id,
  );
  const byRequest = groupBy(withMessageId, ({ record }) => record.request_id);
  return ({ record }) => {
    const id =
      (successors.size > 0 && readerOf(record) === 1 && successors.get(record.id + ownerOf(record))) || record.id;
    const [first, ...rest] = byRequest.get(id) ?? [];
    return first && rest.every((other) => other.record.id === first.record.id) ? first.record.id : id;
  };
}

/** What a finished copy's top-level prompt may have been: without iterations, a log can hold that of one pass. */
function promptsOf({ usage }: LogRecord) {
  const passes = usage?.iterations.filter(({ type }) => type === "message" || type === "fallback_message") ?? [];
  const afterFallback = passes.filter(({ type }) => type === "fallback_message");
  const whole = usage?.final && !usage.summed ? sumOf(passes, promptOf) : 0;
  return {
    whole,
    possible: [whole, sumOf(afterFallback, promptOf), ...passes.map(promptOf)],
    uncached: sumOf(passes, (pass) => pass.input),
    output: usage?.final ? sumOf(passes, (pass) => pass.output) : undefined,
  };
}

function areDifferent(a: LogRecord, b: LogRecord): boolean {
  const [one, other] = [promptsOf(a), promptsOf(b)];
  const differ = (x: unknown, y: unknown) => x !== undefined && y !== undefined && x !== y;
  if (differ(a.request_id, b.request_id) && differ(one.output, other.output)) return true;
  // A span without cache counts may have left the cache out of its input too.
  if (one.uncached === other.uncached && [a, b].some(({ usage }) => usage?.drops_advisor && !showsCache(usage)))
    return false;
  if (one.whole === 0 || other.whole === 0 || one.whole === other.whole) return false;
  if (Boolean(a.usage?.itemised) !== Boolean(b.usage?.itemised)) {
    return a.usage?.itemised ? !one.possible.includes(other.whole) : !other.possible.includes(one.whole);
  }
  // Two readers that disagree about one line are a correction, not two responses.
  return readerOf(a) === readerOf(b) || (a.time !== undefined && b.time !== undefined && a.time !== b.time);
}

/** Some gateways give every response one id. Finished copies give that away by their prompts, or by their requests and outputs. */
function isShared(copies: Copy[]): boolean {
  function likeness({ record }: Copy) {
    const { whole, output } = promptsOf(record);
    return `${whole} ${record.request_id && output} ${record.usage?.itemised} ${readerOf(record)}`;
  }
  const unlike = [...groupBy(copies, likeness).values()].map(
    (alike) =>
      alike.reduce((latest, next) => ((next.record.time ?? 0) > (latest.record.time ?? 0) ? next : latest)).record,
  );
  return unlike.some((one) => unlike.some((other) => areDifferent(one, other)));
}

function splitSharedId(id: string, copies: Copy[], records: Merged[]) {
  const current = withoutReplaced(copies);
  const finishedAt = groupBy(
    current.filter(({ record }) => record.usage?.final && record.time),
    ({ record }) => record.time + ownerOf(record),
  );
  function factsOf(record: LogRecord) {
    // An unfinished copy is the start of the one response that began at the same moment.
    const finished = record.usage?.final ? undefined : finishedAt.get(record.time + ownerOf(record));
    const { usage, model, time, repeat } = finished?.length === 1 ? finished[0].record : record;
    const counts = usage?.iterations.map((pass) => [promptOf(pass), pass.cache_read, pass.output]);
    return JSON.stringify([counts, model, time, ownerOf(record), repeat]);
  }
  for (const [request, same] of groupBy(current, ({ record }) => record.request_id)) {
    if (request && request !== id && !isShared(same)) records.push(merge(apart(id, request), same));
    else tellApart(request ? apart(id, request) : id, same, factsOf, records);
  }
}

/** An older reader merged a file's responses under their one id, keeping the first time and the fullest usage. */
function withoutReplaced(copies: Copy[]): Copy[] {
  const newest = copies.reduce((most, { record }) => Math.max(most, readerOf(record)), 1);
  const byTime = groupBy(
    copies.filter(({ record }) => readerOf(record) === newest),
    ({ record }) => record.time,
  );
  const newer = [...byTime.values()].flat();
  const isReplaced = (old: LogRecord) =>
    byTime.has(old.time) && newer.some(({ record }) => isSameData(record.usage?.iterations, old.usage?.iterations));
  return copies.filter(({ record }) => readerOf(record) === newest || !isReplaced(record));
}

function tellApart(id: string, copies: Copy[], factsOf: (record: LogRecord) => string, records: Merged[]) {
  const groups = groupBy(copies, ({ record }) => factsOf(record));
  for (const [facts, same] of groups) {
    const ownId = groups.size > 1 ? (keptIdOf(same) ?? apart(id, facts)) : id;
    for (const [index, { time, dated }] of byGivenTime(same).entries())
      records.push(
        index === 0 ? merge(ownId, dated) : { ...merge(apart(ownId, time), dated), mayRepeat: "other_time" },
      );
  }
}

const keptIdOf = (copies: Copy[]) => copies.flatMap(({ record }) => record.told_apart_as ?? []).sort(ascending)[0];

/**
 * Changes the labels of some copies, one value for another, so that every record keeps its id. The id of one that was
 * told apart is made from its tags and conversation, so its copies are given it to keep. A copy that does not change keeps its record.
 */
export function keepingIds<Stored extends Copy>(copies: Stored[], relabel: (record: LogRecord) => LogRecord): Stored[] {
  const relabelled = copies.map((copy) => ({ ...copy, record: relabel(copy.record) }));
  const hasSameOwner = ({ record }: Copy, index: number) =>
    record.tags === copies[index]?.record.tags && record.conversation === copies[index]?.record.conversation;
  if (relabelled.every(hasSameOwner)) return relabelled;
  const [before, after] = [firstIdsOf(copies), firstIdsOf(relabelled)];
  return relabelled.map((copy, index) => {
    const id = before.get(copies[index]?.record);
    // A compaction's id holds the name of its session, and nothing refers to it.
    const isKept = id === after.get(copy.record) || copy.record.kind === "compaction";
    return isKept ? copy : { ...copy, record: { ...copy.record, told_apart_as: id } };
  });
}

/**
 * The id of each copy's record. A copy imported with several `--at` times is in several records; this gives the first,
 * from whose id the others are made.
 */
function firstIdsOf(copies: Copy[]) {
  const ids = new Map<LogRecord | undefined, string>();
  for (const merged of identify(copies).reverse())
    for (const { record } of merged.copies) ids.set(record, merged.record.id);
  return ids;
}

/**
 * Splits undated copies by the time that their imports gave them: two `--at` times make two responses, unless the later
 * import was a correction. An import that gave no time goes with the earliest.
 */
function byGivenTime(copies: [Copy, ...Copy[]]): { time?: number; dated: Copy[] }[] {
  const given = copies.flatMap((copy) => copy.defaults);
  const correctedAt = given.reduce(
    (latest, { rank, values }) => (values.corrects_time ? Math.max(latest, rank) : latest),
    0,
  );
  const times = new Set(given.flatMap(({ rank, values }) => (rank >= correctedAt && values.time) || []));
  if (copies[0].record.time || times.size < 2) return [{ dated: copies }];
  const sorted = [...times].sort(ascending);
  return sorted.map((time) => ({
    time,
    dated: copies.map((copy) => ({
      ...copy,
      defaults: copy.defaults.filter(
        ({ values }) => (values.time && times.has(values.time) ? values.time : sorted[0]) === time,
      ),
    })),
  }));
}
