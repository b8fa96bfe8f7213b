import { measuresOf, type PackedRecord, packRecord, packRow, unpackRecord } from "@/db/common/timeline";
import { getOrCreate } from "@/lib/collections";
import type { Labels, RowKind, UsageRow } from "@/lib/usage/row";
import type { StoredRecord } from "@/lib/usage/stored";
import { type Describer, valuesOf } from "./describer";
import { SumTable, slotOf } from "./sums";

/** Records with their own tables of labels and kinds, each as JSON, so that reading them needs no other table. */
type Timeline = [labels: string[], kinds: string[], records: PackedRecord[]];

/** A tag can differ on every response, so only so many labels stay in memory. */
const LABELS_KEPT = 50_000;

const kinds = new Map<string, RowKind>();
const labels = new Map<string, Labels>();

/** Some records as they are stored, with their sums and the values that a search looks in. */
export function packTimeline(records: StoredRecord[], describer: Describer) {
  const [ownLabels, ownKinds] = [new Map<ReturnType<Describer["labels"]>, number>(), new Map<string, number>()];
  const table = new SumTable();
  function pack(row: UsageRow) {
    const [kind, labels] = [describer.kind(row.kind), describer.labels(row.labels)];
    const labelsIndex = getOrCreate(ownLabels, labels, () => ownLabels.size);
    const packed = packRow(
      row,
      labelsIndex,
      0,
      getOrCreate(ownKinds, kind.json, () => ownKinds.size),
    );
    table.add(slotOf(row.time), kind.id, valuesOf(kind, labels), [0, 0, "", 1, ...measuresOf(packed)]);
    return packed;
  }
  const packed = records.map((record) => packRecord(record, record.rows.map(pack)));
  const described = [...ownLabels.keys()];
  const timeline: Timeline = [described.map(({ json }) => json), [...ownKinds.keys()], packed];
  return {
    body: JSON.stringify(timeline),
    sums: table.sums,
    searched: [...new Set(described.flatMap((one) => one.searched))],
  };
}

/** A record with one of its rows, as the list of calls keeps it. */
export function packAlone(record: StoredRecord, row: UsageRow, describer: Describer) {
  const [kind, labels] = [describer.kind(row.kind), describer.labels(row.labels)];
  const timeline: Timeline = [[labels.json], [kind.json], [packRecord(record, [packRow(row, 0, 0, 0)])]];
  return { body: JSON.stringify(timeline), labels: valuesOf(kind, labels) };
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
