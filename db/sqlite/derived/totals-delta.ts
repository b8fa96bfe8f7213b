import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { MEASURES, type PackedRow } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import type { TotalsKey } from "./totals-key";

const SUMMED = ["rows", ...MEASURES];
const ADD = `insert into totals values (?, ?, ?, ?, ?, ?, ${SUMMED.map(() => "?")})
  on conflict do update set ${SUMMED.map((column) => `${column} = ${column} + excluded.${column}`)}`;
const DROP_IF_EMPTY =
  "delete from totals where by_labels = ? and width = ? and bucket = ? and setup_id = ? and names_id = ? and kind_id = ? and rows = 0";

/** For each bucket, the sums in the order of SUMMED. */
type Buckets = Map<number, number[]>;

function addTo(buckets: Buckets, bucket: number, sums: number[]) {
  const known = buckets.get(bucket);
  if (!known) buckets.set(bucket, sums.slice());
  else
    for (let index = 0; index < sums.length; index++) known[index] = (known[index] as number) + (sums[index] as number);
}

/** Gathers a write's changes to `totals`, so that each row is touched once. */
export class TotalsDelta {
  private readonly changes: { time: number; row: PackedRow; sums: number[] }[] = [];

  add(time: number, row: PackedRow, measures: number[], sign: 1 | -1) {
    this.changes.push({
      time,
      row,
      sums: sign === 1 ? [1, ...measures] : [-1, ...measures.map((measure) => -measure)],
    });
  }

  apply(connection: Connection, key: TotalsKey) {
    key.makeRoomFor(new Set(this.changes.map(({ row }) => row[1])));
    const byKind = new Map<number, Map<number, Map<number, Buckets>>>();
    for (const { time, row, sums } of this.changes.splice(0)) {
      const bySetup = getOrCreate(byKind, row[2], () => new Map());
      const byNames = getOrCreate(bySetup, row[0], () => new Map());
      addTo(
        getOrCreate(byNames, key.idFor(row[1]), () => new Map()),
        Math.floor(time / QUARTER_HOUR_MS),
        sums,
      );
    }
    for (const [kindId, bySetup] of byKind) {
      const overAll: Buckets = new Map();
      for (const [setupId, byNames] of bySetup) {
        for (const [namesId, quarters] of byNames) {
          write(connection, [setupId, namesId, kindId], quarters);
          for (const [quarter, sums] of quarters) addTo(overAll, quarter, sums);
        }
      }
      write(connection, [0, 0, kindId], overAll);
    }
  }
}

function write(connection: Connection, ids: [setupId: number, namesId: number, kindId: number], quarters: Buckets) {
  const add = connection.statement(ADD);
  for (const width of BUCKET_WIDTHS) {
    const buckets: Buckets = new Map();
    for (const [quarter, sums] of quarters) addTo(buckets, Math.floor(quarter / width), sums);
    for (const [bucket, sums] of buckets) {
      const key = [Number(ids[0] !== 0), width, bucket, ...ids];
      add.run(...key, ...sums);
      if ((sums[0] as number) <= 0) connection.statement(DROP_IF_EMPTY).run(...key);
    }
  }
}
