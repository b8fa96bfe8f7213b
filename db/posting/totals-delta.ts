import { getOrCreate } from "@/lib/collections";
import { addTokens, noTokens, TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { BLOCK_WIDTHS, QUARTER_HOUR_MS } from "../blocks";
import type { Store } from "../store";

export interface Measures {
  lines: number;
  responses: number;
  unfinished: number;
  tokens: Tokens;
}

const MEASURES = ["lines", "responses", "unfinished", ...TOKEN_FIELDS];
const ADD = `insert into totals (width, block, slice_id, class_id, ${MEASURES}) values (?, ?, ?, ?, ${MEASURES.map(() => "?")})
  on conflict do update set ${MEASURES.map((column) => `${column} = ${column} + excluded.${column}`)}`;
const DROP_IF_EMPTY =
  "delete from totals where width = ? and block = ? and slice_id = ? and class_id = ? and lines = 0";

function addTo(blocks: Map<number, Measures>, block: number, more: Measures, sign = 1) {
  const sum = getOrCreate(blocks, block, () => ({ lines: 0, responses: 0, unfinished: 0, tokens: noTokens() }));
  sum.lines += sign * more.lines;
  sum.responses += sign * more.responses;
  sum.unfinished += sign * more.unfinished;
  addTokens(sum.tokens, more.tokens, sign);
}

/** Gathers a write's changes to `totals`, so that each row is touched once. */
export class TotalsDelta {
  private readonly bySliceAndClass = new Map<number, Map<number, Map<number, Measures>>>();

  add(time: number, sliceId: number, classId: number, measures: Measures, sign: 1 | -1) {
    const byClass = getOrCreate(this.bySliceAndClass, sliceId, () => new Map());
    addTo(
      getOrCreate(byClass, classId, () => new Map()),
      Math.floor(time / QUARTER_HOUR_MS),
      measures,
      sign,
    );
  }

  apply(store: Store) {
    const add = store.statement(ADD);
    for (const [sliceId, byClass] of this.bySliceAndClass) {
      for (const [classId, quarters] of byClass) {
        for (const width of BLOCK_WIDTHS) {
          const blocks = new Map<number, Measures>();
          for (const [quarter, measures] of quarters) addTo(blocks, Math.floor(quarter / width), measures);
          for (const [block, { lines, responses, unfinished, tokens: t }] of blocks) {
            add.run(
              width,
              block,
              sliceId,
              classId,
              lines,
              responses,
              unfinished,
              t.input,
              t.cache_read,
              t.write_5m,
              t.write_1h,
              t.output,
              t.searches,
            );
            if (lines <= 0) store.statement(DROP_IF_EMPTY).run(width, block, sliceId, classId);
          }
        }
      }
    }
    this.bySliceAndClass.clear();
  }
}
