import type { Connection } from "@/db/connection";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { addTokens, noTokens, TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { BLOCK_WIDTHS } from "../buckets";

export interface Measures {
  lines: number;
  responses: number;
  unfinished: number;
  tokens: Tokens;
}

const MEASURES = ["lines", "responses", "unfinished", ...TOKEN_FIELDS];
const ADD = `insert into totals (per_slice, width, block, slice_id, class_id, ${MEASURES}) values (?, ?, ?, ?, ?, ${MEASURES.map(() => "?")})
  on conflict do update set ${MEASURES.map((column) => `${column} = ${column} + excluded.${column}`)}`;
const DROP_IF_EMPTY =
  "delete from totals where per_slice = ? and width = ? and block = ? and slice_id = ? and class_id = ? and lines = 0";

function addTo(blocks: Map<number, Measures>, block: number, more: Measures, sign = 1) {
  const sum = getOrCreate(blocks, block, () => ({ lines: 0, responses: 0, unfinished: 0, tokens: noTokens() }));
  sum.lines += sign * more.lines;
  sum.responses += sign * more.responses;
  sum.unfinished += sign * more.unfinished;
  addTokens(sum.tokens, more.tokens, sign);
}

type Quarters = Map<number, Measures>;

const ALL_SLICES = 0;

function write(store: Connection, sliceId: number, classId: number, quarters: Quarters) {
  const add = store.statement(ADD);
  for (const width of BLOCK_WIDTHS) {
    const blocks = new Map<number, Measures>();
    for (const [quarter, measures] of quarters) addTo(blocks, Math.floor(quarter / width), measures);
    for (const [block, { lines, responses, unfinished, tokens }] of blocks) {
      const key = [Number(sliceId !== ALL_SLICES), width, block, sliceId, classId];
      add.run(...key, lines, responses, unfinished, ...TOKEN_FIELDS.map((field) => tokens[field]));
      if (lines <= 0) store.statement(DROP_IF_EMPTY).run(...key);
    }
  }
}

/** Gathers a write's changes to `totals`, so that each row is touched once. */
export class TotalsDelta {
  private readonly byClassAndSlice = new Map<number, Map<number, Quarters>>();

  add(time: number, sliceId: number, classId: number, measures: Measures, sign: 1 | -1) {
    const byLabels = getOrCreate(this.byClassAndSlice, classId, () => new Map());
    const quarters = getOrCreate(byLabels, sliceId, () => new Map());
    addTo(quarters, Math.floor(time / QUARTER_HOUR_MS), measures, sign);
  }

  apply(store: Connection) {
    for (const [classId, byLabels] of this.byClassAndSlice) {
      const overAll: Quarters = new Map();
      for (const [sliceId, quarters] of byLabels) {
        write(store, sliceId, classId, quarters);
        for (const [quarter, measures] of quarters) addTo(overAll, quarter, measures);
      }
      write(store, ALL_SLICES, classId, overAll);
    }
    this.byClassAndSlice.clear();
  }
}
