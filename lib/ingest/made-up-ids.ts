import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { LIMITS } from "@/lib/limits";
import { NO_ID } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";
import { Rejection } from "./parts/fields";

/** Stores hold ids made this way, so the facts that a reader passes for a format must never change. */
export const digestOf = (facts: unknown) =>
  createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 24);

/** Counts equal things. Its keys are numbers, which keeps it small. */
export class Repeats {
  private readonly counts = new Map<number, number>();

  get size() {
    return this.counts.size;
  }

  /** How many came before this one. */
  next(digest: string, more = ""): number {
    const key = Number.parseInt(digest.slice(0, 12), 16) + crc32(more);
    const earlier = this.counts.get(key) ?? 0;
    this.counts.set(key, earlier + 1);
    return earlier;
  }
}

/** Names the records of one file that have no id, so that importing the file again adds none. */
export class MadeUpIds {
  private readonly alike = new Repeats();
  private readonly equal = new Repeats();

  get isInUse() {
    return this.alike.size > 0;
  }

  assign(record: LogRecord, facts: unknown) {
    if (this.equal.size >= LIMITS.recordsWithoutId) {
      throw new Rejection(
        `The file has over ${LIMITS.recordsWithoutId.toLocaleString("en-US")} different records without an id. Split it.`,
      );
    }
    const digest = digestOf(facts);
    // Reader 1 counted equal records without regard to their conversation, tags or request.
    const formerId = `${NO_ID}${digest}_${this.alike.next(digest)}`;
    const earlier = this.equal.next(
      digest,
      JSON.stringify([record.conversation, Object.entries(record.tags ?? {}).sort()]),
    );
    record.id = record.request_id ?? `${NO_ID}${digest}_${earlier}`;
    if (record.id !== formerId) record.former_ids = [formerId];
  }
}
