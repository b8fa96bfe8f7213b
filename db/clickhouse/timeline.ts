import type { PackedRecord } from "@/db/common/timeline";
import { packRecord, packRow, unpackRecord } from "@/db/common/timeline";
import { withRecent } from "@/db/common/with-recent";
import { getOrCreate } from "@/lib/collections";
import type { DimensionValue } from "@/lib/usage/dimensions";
import { valuesOfNames, valuesOn } from "@/lib/usage/dimensions";
import type { Labels, RowKind, UsageRow } from "@/lib/usage/row";
import type { StoredRecord } from "@/lib/usage/stored";
import { numericDigestOf } from "./parameters";

/** Records with their own tables of labels and kinds, each as JSON, so that reading them needs no other table. */
type Timeline = [labels: string[], kinds: string[], records: PackedRecord[]];

/** A tag can differ on every response, so only so many labels stay in memory. */
const LABELS_KEPT = 50_000;
const kinds = new Map<string, RowKind>();
const labels = new Map<string, Labels>();

type Values = Record<string, string>;

/** ClickHouse reads no JSON that holds half of a character. */
const asMap = (values: DimensionValue[]): Values =>
  Object.fromEntries(values.map(([name, value]) => [name.toWellFormed(), value.toWellFormed()]));

/** A row's value of every dimension that it has. `json` is all of them, as the rollup keeps them. */
export interface Described {
  kindId: number;
  names: Values;
  traits: Values;
  json: string;
}

/** Works out how kinds and labels are stored, once for each, during one write. */
export class Serializer {
  readonly kinds = new Map<string, { id: number; json: string; traits: Values }>();
  private readonly allLabels = new Map<
    string,
    { json: string; names: Values; traits: Values; withKind: Map<number, Described> }
  >();

  readonly kind = withRecent((kind: RowKind) => {
    const json = JSON.stringify(kind);
    return getOrCreate(this.kinds, json, () => ({
      id: numericDigestOf(json),
      json,
      traits: asMap(valuesOn("kind", kind)),
    }));
  });

  readonly labels = withRecent((own: Labels) => {
    const json = JSON.stringify(own);
    return getOrCreate(this.allLabels, json, () => ({
      json,
      names: asMap(valuesOfNames(own)),
      traits: asMap(valuesOn("setup", own)),
      withKind: new Map(),
    }));
  });

  describe(row: UsageRow): Described {
    const [kind, { names, traits: ofSetup, withKind }] = [this.kind(row.kind), this.labels(row.labels)];
    return getOrCreate(withKind, kind.id, () => {
      const traits = { ...kind.traits, ...ofSetup };
      return { kindId: kind.id, names, traits, json: JSON.stringify({ ...traits, ...names }) };
    });
  }
}

export function packTimeline(records: StoredRecord[], serializer: Serializer): string {
  const [ownLabels, ownKinds] = [new Map<string, number>(), new Map<string, number>()];
  const indexIn = (table: Map<string, number>, json: string) => getOrCreate(table, json, () => table.size);
  const pack = (row: UsageRow) =>
    packRow(
      row,
      indexIn(ownLabels, serializer.labels(row.labels).json),
      0,
      indexIn(ownKinds, serializer.kind(row.kind).json),
    );
  const packed = records.map((record) => packRecord(record, record.rows.map(pack)));
  return JSON.stringify([[...ownLabels.keys()], [...ownKinds.keys()], packed] satisfies Timeline);
}

export function unpackTimeline(body: string): StoredRecord[] {
  const timeline: Timeline = JSON.parse(body);
  if (labels.size >= LABELS_KEPT) labels.clear();
  const ownLabels = timeline[0].map((json) => getOrCreate(labels, json, () => JSON.parse(json)));
  const ownKinds = timeline[1].map((json) => getOrCreate(kinds, json, () => JSON.parse(json)));
  const catalog = {
    labels: (index: number) => ownLabels[index] as Labels,
    kind: (index: number) => ownKinds[index] as RowKind,
  };
  return timeline[2].map((record) => unpackRecord(record, catalog));
}
