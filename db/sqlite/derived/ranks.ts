import { measuresOf, type PackedRecord } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { currentPrices, pricesDigest } from "@/db/settings/price-book";
import { nextNumber, putSetting, readSetting } from "@/db/settings/values";
import { Catalog } from "@/db/sqlite/catalog";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { sortWeightOf } from "@/lib/usage/pricing/sort-weights";

const CONVERSATIONS_AT_ONCE = 200;

/** What the list of conversations is sorted by. */
export function ranksOf(records: PackedRecord[], catalog: Catalog, book: PriceBook): [cost: number, advisor: number] {
  let [cost, advisor] = [0, 0];
  for (const record of records) {
    for (const row of record[6]) {
      // Rates are kept for each kind object, so it must be the catalog's.
      const kind = catalog.kind(row[2]);
      const weight = sortWeightOf(measuresOf(row), book.ratesOf(kind, record[3] || null));
      cost += weight;
      if (kind.role === "advisor") advisor += weight;
    }
  }
  return [cost, advisor];
}

export const isRankedAtCurrentPrices = (connection: Connection) =>
  readSetting(connection, "ranked_prices") === pricesDigest(connection);

/** Call it inside a write transaction. */
export function rerankIfRepriced(connection: Connection) {
  if (isRankedAtCurrentPrices(connection)) return;
  const { book } = currentPrices(connection);
  const catalog = new Catalog(connection);
  const page = connection.statement(
    `select conversation_id, body from timelines where conversation_id > ? order by 1 limit ${CONVERSATIONS_AT_ONCE}`,
  );
  const update = connection.statement("update conversations set cost_rank = ?, advisor_rank = ? where id = ?");
  const after = (id: number) => page.raw().all(id) as [number, string][];
  for (let rows = after(0); rows.length > 0; rows = after(rows.at(-1)?.[0] as number)) {
    for (const [id, body] of rows) {
      update.run(...ranksOf(JSON.parse(body), catalog, book), id);
    }
  }
  putSetting(connection, "ranked_prices", pricesDigest(connection));
  nextNumber(connection, "revision");
}
