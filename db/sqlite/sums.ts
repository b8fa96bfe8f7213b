import type { Connection } from "@/db/connection";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import type { Selection, TimeRange } from "@/lib/query/selection";
import type { Labels, RowKind } from "@/lib/usage/row";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { coverWithBlocks } from "./buckets";
import { selectionSql } from "./selection-sql";
import { tokensAt } from "./stored-lines";

/** The lines of one slice and class within one range of time. */
export interface LineSum {
  /** The index of the range. */
  range: number;
  conversation: string | null;
  labels: Labels;
  kind: RowKind;
  rows: number;
  responses: number;
  unfinished: number;
  tokens: Tokens;
}

const SUMS = ["responses", "unfinished", ...TOKEN_FIELDS].map((column) => `sum(${column})`).join();

function lineSum(store: Connection, range: number, conversation: string | null, row: unknown[]): LineSum {
  const [sliceId, classId, rows, responses, unfinished] = row as [number, number, number, number, number];
  return {
    range,
    conversation,
    labels: store.slices.get(sliceId),
    kind: store.classes.get(classId),
    rows,
    responses,
    unfinished,
    tokens: tokensAt(row, 5),
  };
}

function sumBlocks(
  store: Connection,
  ranges: TimeRange[],
  matches: Selection["labels"],
  keepsSlices: boolean,
): LineSum[] {
  return store.read(() => {
    const slices = store.slices.idsWhere(matches);
    const sum =
      store.statement(`select slice_id, class_id, sum(lines), ${SUMS} from json_each(:blocks) cross join totals
      on per_slice = ${Number(keepsSlices || slices !== null)} and width = value ->> 0 and block between value ->> 1 and value ->> 2
      ${slices ? "where +slice_id in (select value from json_each(:slices))" : ""}
      group by class_id ${keepsSlices ? ", slice_id" : ""}`);
    return ranges.flatMap(([start, end], range) => {
      const blocks = JSON.stringify(coverWithBlocks(start / QUARTER_HOUR_MS, end / QUARTER_HOUR_MS));
      return (sum.raw().all({ blocks, slices }) as unknown[][]).map((row) => lineSum(store, range, null, row));
    });
  });
}

/** Sums the selected slices over ascending ranges that start and end on quarter hours. */
export const sumLines = async (store: Connection, ranges: TimeRange[], matches: Selection["labels"]) =>
  sumBlocks(store, ranges, matches, true);

/** The same with the slices added together, which costs no more for thousands of them than for one. */
export async function sumLinesByClass(
  store: Connection,
  ranges: TimeRange[],
  matches: Selection["labels"],
): Promise<Omit<LineSum, "slice">[]> {
  return sumBlocks(store, ranges, matches, false);
}

/** The same by conversation, from the lines themselves. A range may come in several sums. */
export async function sumLinesByConversation(
  store: Connection,
  ranges: TimeRange[],
  selection: Selection,
): Promise<LineSum[]> {
  return store.read(() => {
    const { where, params } = selectionSql(store, { ...selection, rowKind: undefined });
    const rows = store
      .statement(`select slice_id, class_id, count(*), ${SUMS}, min(lines.time),
          (select name from conversations where id = conversation_id)
        from records cross join lines on record_id = records.id where ${where}
        group by conversation_id, lines.time / ${QUARTER_HOUR_MS}, slice_id, class_id`)
      .raw()
      .all(params) as unknown[][];
    return rows.flatMap((row) => {
      const time = row.at(-2) as number;
      const range = ranges.findIndex(([start, end]) => time >= start && time < end);
      return range < 0 ? [] : lineSum(store, range, row.at(-1) as string, row);
    });
  });
}

/** From the first to the last quarter hour with data. Null where nothing is dated. */
export async function datedExtent(store: Connection): Promise<TimeRange | null> {
  const edge = (pick: string) =>
    store
      .statement(`select ${pick}(block) from totals where per_slice = 0 and width = 1 and block > 0`)
      .pluck()
      .get() as number | null;
  const [first, last] = [edge("min"), edge("max")];
  return first && last ? [first * QUARTER_HOUR_MS, (last + 1) * QUARTER_HOUR_MS] : null;
}

export const hasData = async (store: Connection) => store.statement("select 1 from totals limit 1").get() !== undefined;
