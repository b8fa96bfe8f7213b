import { countOf, sumOf } from "@/lib/collections";
import type { Copy } from "@/lib/usage/copy";
import type { DerivedRecord } from "@/lib/usage/derive";
import { countsAsResponse } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";

// What a store notes about derived conversations, beside their rows.

export interface Changes {
  /** How many more responses there are now. */
  added: number;
  /** How many of the earlier ones got other labels. */
  changed: number;
}

const isResponse = ({ rows }: StoredRecord) => countsAsResponse(rows[0]?.kind);

const responsesIn = (conversations: StoredConversation[]) =>
  sumOf(conversations, ({ records }) => countOf(records, isResponse));

/** For each response, all that an import's defaults can correct. */
const labelsIn = (conversations: StoredConversation[]) =>
  conversations.flatMap(({ name, records }) =>
    records.filter(isResponse).map(({ id, time, rows: [row] }) => {
      const { executor, user, tags = {} } = row?.labels ?? {};
      return [id, JSON.stringify([name, time, executor, user, tags])] as const;
    }),
  );

/** Only an import with defaults can relabel, and the others are spared the comparison. */
export function changesBetween(
  before: StoredConversation[],
  after: StoredConversation[],
  mayRelabel: boolean,
): Changes {
  const added = responsesIn(after) - responsesIn(before);
  if (!mayRelabel || before.length === 0) return { added, changed: 0 };
  const earlier = new Map(labelsIn(before));
  return { added, changed: countOf(labelsIn(after), ([id, labels]) => (earlier.get(id) ?? labels) !== labels) };
}

export function addChanges(total: Changes, { added, changed }: Changes) {
  total.added += added;
  total.changed += changed;
}

/** For each copy of a response, by its id, the id of that response's first copy. */
export function responseIdsOf(conversations: StoredConversation<DerivedRecord>[]): Map<number, number> {
  const firstIds = new Map<number, number>();
  for (const record of conversations.flatMap(({ records }) => records).filter(isResponse)) {
    const ids = (record.copies as (Copy & { id: number })[]).map(({ id }) => id);
    const first = ids.reduce((least, id) => Math.min(least, id));
    for (const id of ids) firstIds.set(id, first);
  }
  return firstIds;
}

export function callCountsOf(records: StoredRecord[]): [advised: number, calls: number, flags: number] {
  let [advised, calls, flags] = [0, 0, 0];
  for (const { rows } of records) {
    for (const { kind, labels } of rows) {
      if (kind.outcome || labels.offered) advised = 1;
      if (kind.outcome) calls++;
      if (kind.outcome === "truncated" || kind.outcome === "failed") flags++;
    }
  }
  return [advised, calls, flags];
}
