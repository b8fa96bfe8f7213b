import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { withRecent } from "@/db/common/with-recent";
import type { Connection } from "@/db/connection";
import { getOrCreate } from "@/lib/collections";
import {
  type DimensionValue,
  dimensionOf,
  LOGGED_LABELS,
  namesFrom,
  valuesOfNames,
  valuesOn,
} from "@/lib/usage/dimensions";
import type { Labels, Names, RowKind } from "@/lib/usage/row";

/** Gives kinds and labels their ids. Use one for a single write, since a rollback or a removal frees rows. */
export class Interner {
  private readonly ids = new Map<string, number>();

  constructor(private readonly connection: Connection) {}

  readonly kindId = withRecent((kind: RowKind) => this.idOf("kinds", kind, () => valuesOn("kind", kind)));

  readonly labelIds = withRecent((labels: Labels): [setupId: number, namesId: number] => {
    const setup = { ...labels, tags: undefined, forgotten: undefined };
    for (const name of LOGGED_LABELS) setup[name] = undefined;
    return [this.idOf("setups", setup, () => valuesOn("setup", setup)), this.namesId(namesFrom(valuesOfNames(labels)))];
  });

  namesId(names: Names): number {
    return this.idOf("names", names, () => valuesOfNames(names));
  }

  private idOf(table: string, value: object, valuesOf: () => DimensionValue[]): number {
    const { connection } = this;
    const body = JSON.stringify(value);
    return getOrCreate(this.ids, table + body, () => {
      const known = connection.statement(`select id from ${table} where body = ?`).pluck().get(body);
      if (known !== undefined) return known as number;
      const id = connection.statement(`insert into ${table} (body) values (?)`).run(body).lastInsertRowid as number;
      for (const [dimension, text] of valuesOf())
        connection.statement("insert into dimension_values values (?, ?, ?)").run(dimension, id, text);
      return id;
    });
  }
}

const OWNER_TABLES = { kind: "kinds", setup: "setups", names: "names" };

/** Every dimension that some kind, setup or names has. It steps from one to the next, and so reads few rows. */
export const storedDimensions = (connection: Connection) =>
  connection
    .statement(`with recursive found(name) as (select min(dimension) from dimension_values
      union all select (select min(dimension) from dimension_values where dimension > name) from found where name is not null)
      select name from found where name is not null`)
    .pluck()
    .all() as string[];

/** So that a removed import leaves none of its labels behind. */
export function dropUnusedLabels(connection: Connection) {
  const inTotals = (column: string) =>
    `select ${column} from totals where by_labels = 1 and width = ${BUCKET_WIDTHS[0]}`;
  connection.sqlite.exec(`delete from kinds where id not in (${inTotals("kind_id")});
    delete from setups where id not in (${inTotals("setup_id")});
    delete from names where id not in (${inTotals("names_id")}) and not exists (select 1 from usage_rows where names_id = names.id)`);
  for (const dimension of storedDimensions(connection)) {
    const owners = OWNER_TABLES[dimensionOf(dimension).on as keyof typeof OWNER_TABLES];
    connection
      .statement(`delete from dimension_values where dimension = ? and owner_id not in (select id from ${owners})`)
      .run(dimension);
  }
}
