import { numericDigestOf } from "@/db/clickhouse/parameters";
import { withRecent } from "@/db/common/with-recent";
import { getOrCreate } from "@/lib/collections";
import { type DimensionValue, isForgotten, valuesOfNames, valuesOn } from "@/lib/usage/dimensions";
import type { Labels, RowKind } from "@/lib/usage/row";

/** ClickHouse reads no JSON that holds half of a character. */
const membersOf = (values: DimensionValue[]) =>
  values
    .map(([name, value]) => `${JSON.stringify(name.toWellFormed())}:${JSON.stringify(value.toWellFormed())}`)
    .join();

/** Works out how kinds and labels are stored, once for each, during one write. */
export class Describer {
  readonly kinds = new Map<string, { id: number; json: string; members: string }>();
  private readonly allLabels = new Map<
    string,
    { json: string; members: string; searched: string[]; withKind: Map<number, string> }
  >();

  readonly kind = withRecent((kind: RowKind) => {
    const json = JSON.stringify(kind);
    return getOrCreate(this.kinds, json, () => ({
      id: numericDigestOf(json),
      json,
      members: membersOf(valuesOn("kind", kind)),
    }));
  });

  readonly labels = withRecent((labels: Labels) => {
    const json = JSON.stringify(labels);
    return getOrCreate(this.allLabels, json, () => {
      const names = valuesOfNames(labels);
      const searched = names.flatMap(([dimension, value]) => (isForgotten(dimension) ? [] : value.toWellFormed()));
      return { json, members: membersOf([...valuesOn("setup", labels), ...names]), searched, withKind: new Map() };
    });
  });
}

/** A row's value of every dimension that it has, as a JSON object. */
export const valuesOf = (kind: ReturnType<Describer["kind"]>, labels: ReturnType<Describer["labels"]>) =>
  getOrCreate(labels.withKind, kind.id, () => `{${kind.members},${labels.members}}`);
