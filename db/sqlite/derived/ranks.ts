import { createHash } from "node:crypto";
import type { Connection } from "@/db/connection";
import { currentPrices } from "@/db/settings/price-book";
import { nextNumber, putSetting, readSetting } from "@/db/settings/values";
import { Catalog } from "@/db/sqlite/catalog";
import { type PackedRecord, unpackRecord } from "@/db/sqlite/timeline";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { sortWeightOf } from "@/lib/usage/pricing/sort-weights";
import type { StoredRecord } from "@/lib/usage/stored";

const CONVERSATIONS_AT_ONCE = 200;

/** What the list of conversations is sorted by. */
export function ranksOf(records: StoredRecord[], book: PriceBook): [cost: number, advisor: number] {
  let [cost, advisor] = [0, 0];
  for (const { rows } of records) {
    for (const { kind, time, tokens } of rows) {
      const weight = sortWeightOf(tokens, book.ratesOf(kind, time));
      cost += weight;
      if (kind.role === "advisor") advisor += weight;
    }
  }
  return [cost, advisor];
}

/** Undated rows take today's rates, so the day on which rates change counts as a change too. */
function pricesDigest(connection: Connection) {
  const { fingerprint, book } = currentPrices(connection);
  return createHash("sha256")
    .update(fingerprint + book.periodOf(null))
    .digest("hex");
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
      update.run(
        ...ranksOf(
          (JSON.parse(body) as PackedRecord[]).map((packed) => unpackRecord(packed, catalog)),
          book,
        ),
        id,
      );
    }
  }
  putSetting(connection, "ranked_prices", pricesDigest(connection));
  nextNumber(connection, "revision");
}
