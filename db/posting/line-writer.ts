import type { PriceBook } from "@/lib/pricing/price-book";
import type { Line, LineClass, Slice } from "@/lib/usage/line";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import type { Store } from "../store";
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

type StoredLine = Tokens & { time: number; slice_id: number; class_id: number; responses: number; unfinished: number };

const COLUMNS = `record_id position time slice_id class_id responses unfinished ${TOKEN_FIELDS.join(" ")} outcome evidence called_at wait_ms`;

/** The only writer of `lines`, so that `totals` and `conversations` always equal the rows they sum. */
export class LineWriter {
  readonly rows: RowBuffer;
  readonly conversations: ConversationsDelta;
  readonly classes: Interner<LineClass>;
  private readonly slices: Interner<Slice>;
  private readonly totals = new TotalsDelta();

  constructor(
    private readonly store: Store,
    private readonly book: PriceBook,
  ) {
    this.rows = new RowBuffer(store, "lines", COLUMNS.split(" "));
    this.conversations = new ConversationsDelta(store);
    this.classes = new Interner(store, "classes");
    this.slices = new Interner(store, "slices");
  }

  add(owner: Owner, time: number, lines: Line[], response?: { unfinished: boolean }) {
    lines.forEach((line, position) => {
      const slice = this.slices.intern(line.slice);
      const lineClass = this.classes.intern(line.class);
      const responses = response && position === 0 ? 1 : 0;
      const unfinished = response?.unfinished ? responses : 0;
      const t = line.tokens;
      // biome-ignore format: the columns, in their groups.
      this.rows.add(
        owner.id, position, time, slice.id, lineClass.id, responses, unfinished,
        t.input, t.cache_read, t.write_5m, t.write_1h, t.output, t.searches,
        line.class.outcome ?? null, line.evidence, line.calledAt, line.waitMs,
      );
      this.count(owner, time, slice, lineClass, { lines: 1, responses, unfinished, tokens: t }, 1);
    });
  }

  remove(owner: Owner) {
    const removed = this.store.statement("delete from lines where record_id = ? returning *").all(owner.id);
    for (const line of removed as StoredLine[]) {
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
    slice: Interned<Slice>,
    lineClass: Interned<LineClass>,
    measures: Measures,
    sign: 1 | -1,
  ) {
    this.totals.add(time, slice.id, lineClass.id, measures, sign);
    const { role, outcome } = lineClass.value;
    const rank = sign * rankOf(this.book, lineClass.value, time, measures.tokens);
    const conversation = this.conversations.of(owner.conversationId);
    conversation.lines += sign;
    conversation.cost_rank += rank;
    if (role === "advisor") conversation.advisor_rank += rank;
    if (outcome || slice.value.offered) conversation.advised_lines += sign;
    if (outcome) conversation.calls += sign;
    if (outcome === "truncated" || outcome === "failed") conversation.flags += sign;
  }
}
