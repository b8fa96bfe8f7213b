import type { Connection } from "@/db/connection";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind, UsageRow } from "@/lib/usage/row";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { ConversationsDelta } from "./conversations-delta";
import { type Interned, Interner } from "./interner";
import { rankOf } from "./ranks";
import { RowBuffer } from "./row-buffer";
import { type Measures, TotalsDelta } from "./totals-delta";

/** The record that lines belong to. */
export interface Owner {
  id: number;
  conversationId: number;
}

type StoredRow = Tokens & { time: number; slice_id: number; class_id: number; responses: number; unfinished: number };

const COLUMNS = `record_id position time slice_id class_id responses unfinished ${TOKEN_FIELDS.join(" ")} outcome evidence called_at wait_ms`;

/** The only writer of `lines`, so that `totals` and `conversations` always equal the rows they sum. */
export class LineWriter {
  readonly rows: RowBuffer;
  readonly conversations: ConversationsDelta;
  readonly classes: Interner<RowKind>;
  private readonly slices: Interner<Labels>;
  private readonly totals = new TotalsDelta();

  constructor(
    private readonly store: Connection,
    private readonly book: PriceBook,
  ) {
    this.rows = new RowBuffer(store, "lines", COLUMNS.split(" "));
    this.conversations = new ConversationsDelta(store);
    this.classes = new Interner(store, "classes");
    this.slices = new Interner(store, "slices");
  }

  add(owner: Owner, time: number, lines: UsageRow[], response?: { unfinished: boolean }) {
    lines.forEach((line, position) => {
      const labels = this.slices.intern(line.labels);
      const rowKind = this.classes.intern(line.kind);
      const responses = response && position === 0 ? 1 : 0;
      const unfinished = response?.unfinished ? responses : 0;
      const t = line.tokens;
      // biome-ignore format: the columns, in their groups.
      this.rows.add(
        owner.id, position, time, labels.id, rowKind.id, responses, unfinished,
        t.input, t.cache_read, t.write_5m, t.write_1h, t.output, t.searches,
        line.kind.outcome ?? null, line.evidence, line.calledAt, line.waitMs,
      );
      this.count(owner, time, labels, rowKind, { lines: 1, responses, unfinished, tokens: t }, 1);
    });
  }

  remove(owner: Owner) {
    const removed = this.store.statement("delete from lines where record_id = ? returning *").all(owner.id);
    for (const line of removed as StoredRow[]) {
      const measures = { lines: 1, responses: line.responses, unfinished: line.unfinished, tokens: line };
      this.count(owner, line.time, this.slices.get(line.slice_id), this.classes.get(line.class_id), measures, -1);
    }
  }

  /** Returns the conversations that changed. */
  flush(): number[] {
    this.rows.flush();
    this.totals.apply(this.store);
    return this.conversations.apply();
  }

  private count(
    owner: Owner,
    time: number,
    labels: Interned<Labels>,
    rowKind: Interned<RowKind>,
    measures: Measures,
    sign: 1 | -1,
  ) {
    this.totals.add(time, labels.id, rowKind.id, measures, sign);
    const { role, outcome } = rowKind.value;
    const rank = sign * rankOf(this.book, rowKind.value, time, measures.tokens);
    const conversation = this.conversations.of(owner.conversationId);
    conversation.lines += sign;
    conversation.cost_rank += rank;
    if (role === "advisor") conversation.advisor_rank += rank;
    if (outcome || labels.value.offered) conversation.advised_lines += sign;
    if (outcome) conversation.calls += sign;
    if (outcome === "truncated" || outcome === "failed") conversation.flags += sign;
  }
}
