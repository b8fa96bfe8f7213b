import { dimensionsToLeaveOut, MOST_COMBINATIONS } from "@/db/common/cardinality";
import { SUMMED } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { putSetting, readSetting } from "@/db/settings/values";
import type { Catalog } from "@/db/sqlite/catalog";
import { getOrCreate } from "@/lib/collections";
import { type DimensionValue, namesFrom, valuesOfNames } from "@/lib/usage/dimensions";
import type { Interner } from "./interner";

/** The dimensions that have been left out of `totals`. A sum by one of them reads `usage_rows`. */
export const manyValuedDimensions = (connection: Connection): string[] =>
  JSON.parse(readSetting(connection, "many_valued") ?? "[]");

/** Decides which of a row's names are in the key of `totals`, during one write. */
export class TotalsKey {
  private readonly leftOut: Set<string>;
  private readonly keyIds = new Map<number, number>();

  constructor(
    private readonly connection: Connection,
    private readonly catalog: Catalog,
    private readonly interner: Interner,
  ) {
    this.leftOut = new Set(manyValuedDimensions(connection));
  }

  /** Takes the names about to be added. Where they make too many combinations, the most varied dimensions leave the key. */
  makeRoomFor(namesIds: Iterable<number>) {
    const stored = this.connection.statement("select id from names where in_totals = 1").pluck().all() as number[];
    const ids = [...new Set([...stored, ...namesIds])];
    if (ids.length <= MOST_COMBINATIONS) return;
    const all = ids.map((id) => valuesOfNames(this.catalog.names(id)));
    const before = this.leftOut.size;
    for (const dimension of dimensionsToLeaveOut(all, [...this.leftOut])) this.leftOut.add(dimension);
    if (this.leftOut.size > before) this.rekeyTotals(stored);
  }

  idFor(namesId: number): number {
    return getOrCreate(this.keyIds, namesId, () => {
      const id =
        this.leftOut.size === 0
          ? namesId
          : this.interner.namesId(namesFrom(this.kept(valuesOfNames(this.catalog.names(namesId)))));
      this.connection.statement("update names set in_totals = 1 where id = ? and in_totals = 0").run(id);
      return id;
    });
  }

  private kept(values: DimensionValue[]) {
    return values.filter(([dimension]) => !this.leftOut.has(dimension));
  }

  private rekeyTotals(storedIds: number[]) {
    const { connection } = this;
    putSetting(connection, "many_valued", JSON.stringify([...this.leftOut]));
    connection.statement("update names set in_totals = 0 where in_totals = 1").run();
    const moves = JSON.stringify(storedIds.map((id) => [id, this.idFor(id)]).filter(([from, to]) => from !== to));
    connection
      .statement(`with moves as materialized (select value ->> 0 as old_id, value ->> 1 as new_id from json_each(?))
        insert into totals select 1, width, bucket, setup_id, new_id, kind_id, ${SUMMED.map((column) => `sum(${column})`)}
        from totals cross join moves on old_id = names_id where by_labels = 1 group by 2, 3, 4, 5, 6
        on conflict do update set ${SUMMED.map((column) => `${column} = ${column} + excluded.${column}`)}`)
      .run(moves);
    connection
      .statement("delete from totals where by_labels = 1 and names_id in (select value ->> 0 from json_each(?))")
      .run(moves);
  }
}
