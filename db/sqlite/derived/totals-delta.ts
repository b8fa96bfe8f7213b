import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { type PackedRow, SUMMED } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import type { TotalsKey } from "./totals-key";

const KEY = ["by_labels", "width", "bucket", "setup_id", "names_id", "kind_id"];
const ADD_TO_STORED = `do update set ${SUMMED.map((column) => `${column} = ${column} + excluded.${column}`)}`;
const DROP_IF_EMPTY = `delete from totals where (${KEY}) = (${KEY.map(() => "?")}) and rows = 0`;

/** For each bucket, the sums in the order of SUMMED. */
type Buckets = Map<number, number[]>;

/** The quarter hours of the rows that share a setup, names and a kind. */
interface Series {
  ids: [setupId: number, namesId: number, kindId: number];
  quarters: Buckets;
}

function addTo(buckets: Buckets, bucket: number, sums: number[]) {
  const known = buckets.get(bucket);
  if (!known) buckets.set(bucket, sums.slice());
  else
    for (let index = 0; index < sums.length; index++) known[index] = (known[index] as number) + (sums[index] as number);
}

const quartersOf = (all: Map<string, Series>, ...ids: Series["ids"]) =>
  getOrCreate(all, `${ids[0]} ${ids[1]} ${ids[2]}`, () => ({ ids, quarters: new Map() })).quarters;

/** Gathers a write's changes to `totals`, so that each row is touched once. */
export class TotalsDelta {
  private readonly changes = new Map<string, Series>();

  add(time: number, row: PackedRow, measures: number[], sign: 1 | -1) {
    const quarters = quartersOf(this.changes, row[0], row[1], row[2]);
    const sums = getOrCreate(quarters, Math.floor(time / QUARTER_HOUR_MS), noSums);
    sums[0] = (sums[0] as number) + sign;
    for (let index = 1; index < sums.length; index++)
      sums[index] = (sums[index] as number) + sign * (measures[index - 1] as number);
  }

  apply(connection: Connection, key: TotalsKey) {
    const changes = [...this.changes.values()];
    this.changes.clear();
    key.makeRoomFor(changes.map(({ ids }) => ids[1]));
    const keyed = new Map<string, Series>();
    for (const { ids, quarters } of changes) {
      const byLabels = quartersOf(keyed, ids[0], key.idFor(ids[1]), ids[2]);
      const overAll = quartersOf(keyed, 0, 0, ids[2]);
      quarters.forEach((sums, quarter) => {
        addTo(byLabels, quarter, sums);
        addTo(overAll, quarter, sums);
      });
    }
    write(connection, [...keyed.values()]);
  }
}

const noSums = () => SUMMED.map(() => 0);

function write(connection: Connection, all: Series[]) {
  const buffer = new RowBuffer(connection, "totals", [...KEY, ...SUMMED], ADD_TO_STORED);
  const shrunk: number[][] = [];
  for (const width of BUCKET_WIDTHS) {
    for (const { byLabels, bucket, ids, sums } of rowsAt(width, all)) {
      buffer.add(byLabels, width, bucket, ids[0], ids[1], ids[2], ...sums);
      if ((sums[0] as number) <= 0) shrunk.push([byLabels, width, bucket, ...ids]);
    }
  }
  buffer.flush();
  for (const key of shrunk) connection.statement(DROP_IF_EMPTY).run(key);
}

/** In the table's order, which halves the cost of writing them. */
function rowsAt(width: number, all: Series[]) {
  const rows: { byLabels: number; bucket: number; ids: Series["ids"]; sums: number[] }[] = [];
  for (const { ids, quarters } of all) {
    const buckets: Buckets = new Map();
    quarters.forEach((sums, quarter) => void addTo(buckets, Math.floor(quarter / width), sums));
    buckets.forEach((sums, bucket) => void rows.push({ byLabels: ids[0] === 0 ? 0 : 1, bucket, ids, sums }));
  }
  return rows.sort((a, b) => a.byLabels - b.byLabels || a.bucket - b.bucket);
}
