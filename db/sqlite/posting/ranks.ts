import { createHash } from "node:crypto";
import type { Connection } from "@/db/connection";
import { currentPrices } from "@/db/settings/price-book";
import { bumpRevision, putSetting, readSetting } from "@/db/settings/values";
import { NANODOLLAR } from "@/lib/usage/pricing/money";
import { costOf, type PriceBook } from "@/lib/usage/pricing/price-book";
import type { RowKind } from "@/lib/usage/row";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { Interner } from "./interner";

/** A line's part of its conversation's sort key. Rounded per line, so that taking a line out undoes it exactly. */
export function rankOf(book: PriceBook, rowKind: RowKind, time: number, tokens: Tokens): number {
  const rates = book.ratesOf(rowKind, time || null);
  return rates ? Number(costOf(tokens, rates) / NANODOLLAR) : 0;
}

const pricesDigest = (store: Connection) => createHash("sha256").update(currentPrices(store).fingerprint).digest("hex");

export const isRankedAtCurrentPrices = (store: Connection) =>
  readSetting(store, "ranked_prices") === pricesDigest(store);

type RankedLine = Tokens & { conversation_id: number; class_id: number; time: number };

const CONVERSATIONS_AT_ONCE = 200;

/** Inside a write. */
export function rerankIfRepriced(store: Connection) {
  if (isRankedAtCurrentPrices(store)) return;
  const { book } = currentPrices(store);
  const classes = new Interner<RowKind>(store, "classes");
  const linesOf = store.statement(`select conversation_id, class_id, lines.time, ${TOKEN_FIELDS} from records
    join lines on record_id = records.id where conversation_id >= ? and conversation_id < ?`);
  const update = store.statement("update conversations set cost_rank = ?, advisor_rank = ? where id = ?");
  const lastId = store.statement("select max(id) from conversations").pluck().get() as number;
  for (let first = 1; first <= lastId; first += CONVERSATIONS_AT_ONCE) {
    const ranks = new Map<number, [number, number]>();
    for (const line of linesOf.iterate(first, first + CONVERSATIONS_AT_ONCE) as Iterable<RankedLine>) {
      const rowKind = classes.get(line.class_id).value;
      const rank = rankOf(book, rowKind, line.time, line);
      const [cost, advisor] = ranks.get(line.conversation_id) ?? [0, 0];
      ranks.set(line.conversation_id, [cost + rank, advisor + (rowKind.role === "advisor" ? rank : 0)]);
    }
    for (const [id, [cost, advisor]] of ranks) update.run(cost, advisor, id);
  }
  putSetting(store, "ranked_prices", pricesDigest(store));
  bumpRevision(store);
}
