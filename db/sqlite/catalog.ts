import { getOrCreate } from "@/lib/collections";
import type { Labels, Names, RowKind, Setup } from "@/lib/usage/row";
import type { Connection } from "../connection";

/** A tag can differ on every response, so only so many labels stay in memory. */
const LABELS_KEPT = 50_000;

/**
 * Kinds and labels by id. A committed id always means the same value, so each is parsed once. A catalog that is used
 * inside a write must not outlive the write, since the id of a rolled-back row is used again.
 */
export class Catalog {
  private readonly kinds = new Map<number, RowKind>();
  private readonly setups = new Map<number, Setup>();
  private readonly labelsByNames = new Map<number, Map<number, Labels>>();

  constructor(private readonly connection: Connection) {}

  kind(id: number): RowKind {
    return this.kinds.get(id) ?? getOrCreate(this.kinds, id, () => this.read("kinds", id));
  }

  labels(setupId: number, namesId: number): Labels {
    const known = this.labelsByNames.get(namesId)?.get(setupId);
    if (known) return known;
    if (this.labelsByNames.size >= LABELS_KEPT) this.labelsByNames.clear();
    const labels = {
      ...getOrCreate(this.setups, setupId, () => this.read<Setup>("setups", setupId)),
      ...this.names(namesId),
    };
    getOrCreate(this.labelsByNames, namesId, () => new Map()).set(setupId, labels);
    return labels;
  }

  names(id: number): Names {
    return this.read("names", id);
  }

  private read<Value>(table: string, id: number): Value {
    return JSON.parse(this.connection.statement(`select body from ${table} where id = ?`).pluck().get(id) as string);
  }
}
