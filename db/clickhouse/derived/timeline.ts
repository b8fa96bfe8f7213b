import { type PackedRecord, packRecord, packRow, unpackRecord } from "@/db/common/timeline";
import { getOrCreate } from "@/lib/collections";
import type { Labels, RowKind } from "@/lib/usage/row";
import type { StoredRecord } from "@/lib/usage/stored";
import type { Describer } from "./describer";

/** Records with their own tables of labels and kinds, each as JSON, so that reading them needs no other table. */
type Timeline = [labels: string[], kinds: string[], records: PackedRecord[]];

/** A tag can differ on every response, so only so many labels stay in memory. */
const LABELS_KEPT = 50_000;

const kinds = new Map<string, RowKind>();
const labels = new Map<string, Labels>();

export function packTimeline(records: StoredRecord[], describer: Describer): string {
  const [ownLabels, ownKinds] = [new Map<string, number>(), new Map<string, number>()];
  const indexIn = (table: Map<string, number>, json: string) => getOrCreate(table, json, () => table.size);
  const packed = records.map((record) =>
    packRecord(
      record,
      record.rows.map((row) =>
        packRow(
          row,
          indexIn(ownLabels, describer.labels(row.labels).json),
          0,
          indexIn(ownKinds, describer.kind(row.kind).json),
        ),
      ),
    ),
  );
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
