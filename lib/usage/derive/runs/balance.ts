import { getOrCreate } from "@/lib/collections";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration } from "@/lib/usage/record";
import { addTokens, hasTokens, noTokens, promptOf, type Tokens, writesOf } from "@/lib/usage/tokens";

type ModelTokens = Tokens & { model?: string };

/** A run's split of its writes can be missing or partial, so only their sum is compared. */
export const holds = (large: Tokens, small: Tokens) =>
  large.input >= small.input &&
  large.cache_read >= small.cache_read &&
  large.output >= small.output &&
  writesOf(large) >= writesOf(small);

export const areEqual = (a: Tokens, b: Tokens) => holds(a, b) && holds(b, a);

export const sizeOf = (tokens: Tokens) => promptOf(tokens) + tokens.output;

const NONE = noTokens();

/** Tokens for each model. A count may dip below zero until it is read out. */
export class Balance {
  readonly byModel = new Map<string, ModelTokens>();

  constructor(passes: Iterable<ModelTokens> = []) {
    for (const pass of passes) addTokens(this.entry(normalizeModelId(pass.model ?? ""), pass.model), pass);
  }

  get size() {
    let size = 0;
    for (const tokens of this.byModel.values()) size += sizeOf(tokens);
    return size;
  }

  covers(other: Balance): boolean {
    for (const [id, tokens] of other.byModel) if (!holds(this.byModel.get(id) ?? NONE, tokens)) return false;
    return true;
  }

  add(other: Balance, sign = 1): this {
    for (const [id, tokens] of other.byModel) addTokens(this.entry(id, tokens.model), tokens, sign);
    return this;
  }

  deduct(other: Balance): this {
    return this.add(other, -1);
  }

  copy(): Balance {
    return new Balance().add(this);
  }

  /** What this has more than the other, never below zero. */
  beyond(other: Balance): Balance {
    return new Balance(this.copy().deduct(new Balance(other.remainders())).remainders());
  }

  /** What is left, never below zero. */
  remainders(): Iteration[] {
    const remainders = [...this.byModel.values()].map((left) => {
      const writes = Math.max(0, writesOf(left));
      const longWrites = Math.min(writes, Math.max(0, left.write_1h));
      return {
        type: "run_total",
        model: left.model,
        input: Math.max(0, left.input),
        cache_read: Math.max(0, left.cache_read),
        write_5m: writes - longWrites,
        write_1h: longWrites,
        output: Math.max(0, left.output),
        searches: Math.max(0, left.searches),
      };
    });
    return remainders.filter(hasTokens);
  }

  private entry(id: string, model: string | undefined): ModelTokens {
    return getOrCreate(this.byModel, id, () => ({ ...noTokens(), model }));
  }
}
