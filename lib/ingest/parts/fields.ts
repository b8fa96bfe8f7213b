import { isObject } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import type { Tags } from "@/lib/usage/record";

/** A record that cannot be used. Its message names the field and the way out, and never quotes the log. */
export class Rejection extends Error {}

const PRINTABLE_ASCII = /^[!-~]*$/;

/** A short name such as an id or a model. Empty is absent. */
export function readLabel(value: unknown, field: string, maxLength: number = LIMITS.labelLength): string | undefined {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value !== "string") return undefined;
  // Equal-looking names must be one name, however they were typed.
  const label = PRINTABLE_ASCII.test(value) ? value : value.trim().toWellFormed().normalize("NFC");
  if (label.length > maxLength) throw new Rejection(`${field} is longer than ${maxLength} characters.`);
  if (label.includes("\uFFFD")) throw new Rejection(`${field} is not valid UTF-8. Save the file as UTF-8.`);
  return label || undefined;
}

export function readCount(value: unknown, field: string, max: number = LIMITS.responseTokens): number {
  if (value === undefined || value === null) return 0;
  // Some exporters quote their integers.
  const count = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  if (typeof count !== "number" || !Number.isInteger(count) || count < 0) {
    throw new Rejection(`${field} is not a whole number of zero or more.`);
  }
  if (count > max) throw new Rejection(`${field} is over the limit of ${max.toLocaleString("en-US")}.`);
  return count;
}

/** A duration is never worth a response, so one that makes no sense is left out. */
export function readDuration(value: unknown): number | undefined {
  const ms = typeof value === "number" || (typeof value === "string" && value) ? Math.round(Number(value)) : -1;
  return ms >= 0 && ms <= LIMITS.requestMs ? ms : undefined;
}

/** Tags come as an object of plain values, or as a list of "key:value" and "key=value". */
const tagPairsIn = (value: unknown): unknown[][] =>
  Array.isArray(value)
    ? value.map((item) => /^([^:=]+)[:=](.+)$/.exec(typeof item === "string" ? item : "")?.slice(1) ?? [])
    : Object.entries(isObject(value) ? value : {});

/** For the tags that a platform adds to all that it carries. One that is past a limit must not cost every response. */
export function readTagsThatFit(value: unknown): Tags | undefined {
  const fitting = tagPairsIn(value).filter(
    ([key, tag]) =>
      tag !== undefined && String(key).length <= LIMITS.tagKeyLength && String(tag).length <= LIMITS.labelLength,
  );
  const teamFirst = fitting.sort(([a], [b]) => Number(b === "team") - Number(a === "team"));
  return readTags(Object.fromEntries(teamFirst.slice(0, LIMITS.tags)));
}

export function readTags(value: unknown): Tags | undefined {
  const pairs = tagPairsIn(value);
  const entries = pairs.flatMap(([rawKey, rawValue]) => {
    const key = readLabel(rawKey, "A tag's key", LIMITS.tagKeyLength);
    const label = readLabel(rawValue, "A tag's value");
    return key && label ? [[key, label] as const] : [];
  });
  if (entries.length > LIMITS.tags) throw new Rejection(`It has more than ${LIMITS.tags} tags.`);
  return entries.length ? Object.fromEntries(entries) : undefined;
}
