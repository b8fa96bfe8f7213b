// A store as it would be with one reader's rows alone.

import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { isForgotten, valuesOfNames } from "@/lib/usage/dimensions";
import { shareOf } from "@/lib/usage/pricing/money";
import { type PriceBook, priceRow } from "@/lib/usage/pricing/price-book";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { DATED, overlap, type Selection, selects, type TimeRange } from "./selection";
import { tally } from "./tally";
import { type ConversationOrder, FEW_VALUES, type Paged, type StoredImport, type UsageStore } from "./usage-store";

/** Whatever `allowed` does not list is refused, so a question that a store learns later is closed until it is added. */
export const refusingAllBut = <Whole extends object>(whole: Whole, allowed: Partial<Whole>): Whole => ({
  ...(Object.fromEntries(Object.keys(whole).map((name) => [name, refuse])) as Whole),
  ...allowed,
});

async function refuse(): Promise<never> {
  throw new LedgerError("forbidden", "This covers the whole company, and your access is limited to a part of it.");
}

const PIECES = 64;
const MOST_KEPT = 500;
const IMPORTS_CHECKED = 200;

function piecesOf([start, end]: TimeRange): TimeRange[] {
  const width = Math.ceil((end - start) / QUARTER_HOUR_MS / PIECES) * QUARTER_HOUR_MS;
  return Array.from({ length: Math.ceil((end - start) / width) }, (_, index) => [
    start + index * width,
    Math.min(end, start + (index + 1) * width),
  ]);
}

function rankOf({ records }: StoredConversation, order: ConversationOrder, book: PriceBook): number {
  const sum = tally(records.flatMap(({ rows }) => rows.map((row) => ({ ...row, ...priceRow(row, book) }))));
  return {
    cost: Number((sum.cost ?? 0n) / 1000n),
    advisor_share: shareOf(sum.advisorCost, sum.cost ?? 0n) ?? 0,
    calls: sum.calls,
    flags: sum.outcomes.truncated + sum.outcomes.failed,
  }[order];
}

function holds({ name, records }: StoredConversation, search: string) {
  const labels = [...new Set(records.flatMap(({ rows }) => rows.map((row) => row.labels)))].flatMap(valuesOfNames);
  const texts = [name, ...labels.flatMap(([dimension, value]) => (isForgotten(dimension) ? [] : value))];
  return texts.some((text) => text.toLowerCase().includes(search.toLowerCase()));
}

const later = ([rank = 0, place = 0]: number[], [otherRank = 0, otherPlace = 0]: number[]) =>
  otherRank - rank || otherPlace - place;

/** `own` selects all that the reader may see. The result is good for one revision of the store, since it keeps answers. */
export function limitedUsage(whole: UsageStore, own: Selection, book: PriceBook): UsageStore {
  const within = (selection: Selection): Selection => ({
    ...selection,
    where: [...selection.where, ...own.where],
    teamRules: own.teamRules,
  });
  const kept = new Map<string, Promise<unknown>>();
  function once<Answer>(question: unknown[], ask: () => Promise<Answer>) {
    if (kept.size > MOST_KEPT) kept.clear();
    const key = JSON.stringify(question);
    const answer = getOrCreate(kept, key, ask);
    answer.catch(() => kept.delete(key));
    return answer as Promise<Answer>;
  }

  const isOwn = ({ rows: [row] }: StoredRecord, name: string) =>
    row && selects(own, { labels: row.labels, kind: row.kind, time: row.time, conversation: { name } });

  /** A record without rows, such as the mark of a compaction, goes with the one before it in its thread. */
  function cut<One extends StoredConversation>(conversation: One): One {
    const shown = new Map<string | null, boolean | undefined>();
    const records = conversation.records.filter((record) => {
      shown.set(record.thread, isOwn(record, conversation.name) ?? shown.get(record.thread));
      return shown.get(record.thread);
    });
    return { ...conversation, records };
  }

  async function* allCut<One extends StoredConversation>(conversations: AsyncIterable<One>) {
    for await (const conversation of conversations) yield cut(conversation);
  }

  /** The first or last quarter hour of a range that has a row of the reader's. */
  async function edgeOf(range: TimeRange, pick: (...indexes: number[]) => number): Promise<TimeRange | undefined> {
    const ranges = piecesOf(range);
    const sums = await whole.sum({ ...own, ranges, isAllTime: false }, []);
    const piece = ranges[pick(...new Set(sums.map((sum) => sum.range)))];
    return piece && piece[1] - piece[0] > QUARTER_HOUR_MS ? edgeOf(piece, pick) : piece;
  }

  const values: UsageStore["values"] = (dimension, { search, limit = 1e9 } = {}) =>
    once(["values", dimension, search, limit], async () => {
      const { groups } = await whole.rank(own, [{ dimension }], { search, offset: 0, limit: limit + 1 });
      return groups.flatMap(([value]) => value ?? []).slice(0, limit);
    });

  return refusingAllBut(whole, {
    revision: whole.revision,
    keptFrom: whole.keptFrom,
    values,
    async sum(selection, groupBy) {
      const sums = await whole.sum(within(selection), groupBy);
      // Nobody knows whose the lost responses were, so they are a gap in everyone's total.
      const isPlain = selection.where.length + groupBy.length === 0;
      return isPlain ? sums.concat((await whole.sum(selection, [])).filter(({ kind }) => kind.lost)) : sums;
    },
    rank: (selection, ...rest) => whole.rank(within(selection), ...rest),
    countConversations: (selection, groupings) => whole.countConversations(within(selection), groupings),
    calls: (selection, page) => whole.calls(within(selection), page),
    scan: (selection, only) => allCut(whole.scan(within(selection), only)),
    scanScores: (selection, ...rest) => allCut(whole.scanScores(within(selection), ...rest)),
    hasData: () => once(["hasData"], async () => (await whole.sum(own, [])).length > 0),

    async dimensions() {
      const found = [];
      for (const { name } of await whole.dimensions())
        found.push({ name, values: (await values(name, { limit: FEW_VALUES + 1 })).length });
      return found.filter((one) => one.values > 0);
    },

    datedExtent: (range = DATED) =>
      once(["datedExtent", range], async () => {
        const extent = await whole.datedExtent(range);
        const [all] = overlap(extent ? [extent] : [], [range]);
        const [first, last] = all ? [await edgeOf(all, Math.min), await edgeOf(all, Math.max)] : [];
        return first && last ? [first[0], last[1]] : null;
      }),

    // The store ranks and searches whole conversations, which would tell of other people's parts of them.
    async conversations(selection, { order, search, after, limit }) {
      let page: Paged<StoredConversation>[] = [];
      const best = () => page.sort((a, b) => later(a.cursor, b.cursor)).slice(0, limit);
      let place = 0;
      for await (const conversation of allCut(whole.scan(within(selection)))) {
        const cursor = [rankOf(conversation, order, book), ++place];
        if ((!after || later(cursor, after) > 0) && (!search || holds(conversation, search)))
          page.push({ ...conversation, cursor });
        if (page.length > 2 * limit) page = best();
      }
      return best();
    },

    async findConversation(name) {
      const found = await whole.findConversation(name);
      const part = found && cut(found);
      return part?.records.length ? part : undefined;
    },

    async findResponse(id) {
      const found = await whole.findResponse(id);
      return found && isOwn(found, found.conversation) ? { ...found, origins: [] } : undefined;
    },

    scoreNames: (limit) =>
      once(["scoreNames", limit], async () => {
        const found = [];
        for (const { name } of await whole.scoreNames(FEW_VALUES)) {
          let scores = 0;
          for await (const _ of whole.scanScores(own, name)) scores++;
          if (scores > 0) found.push({ name, scores, unmatched: 0 });
        }
        return found.sort((a, b) => b.scores - a.scores).slice(0, limit);
      }),

    // The reader must learn that figures may be short, though not whose import or job it is.
    async unfinishedJobs() {
      const imports = await whole.imports({ limit: IMPORTS_CHECKED });
      const isRepeated = ({ id, name }: StoredImport) =>
        imports.some((one) => one.id > id && one.name === name && one.status === "done");
      const isShort = imports.some((one) => one.status === "interrupted" && !isRepeated(one));
      const name = isShort ? "An import" : (await whole.unfinishedJobs()).length > 0 && "Work on the store";
      return name ? [{ kind: "other", name, error: null }] : [];
    },
  });
}
