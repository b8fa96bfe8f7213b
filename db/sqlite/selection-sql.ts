import type { Connection } from "@/db/connection";
import type { Selection } from "@/lib/query/selection";

/** Conditions on `lines` and `records`, with their parameters. Users' text is only ever a parameter. */
export function selectionSql(store: Connection, selection: Selection) {
  const params = {
    ranges: selection.isAllTime ? null : JSON.stringify(selection.ranges),
    slices: store.slices.idsWhere(selection.labels),
    classes: store.classes.idsWhere(selection.rowKind),
    conversations: selection.conversations ? JSON.stringify(selection.conversations) : null,
    start: selection.ranges[0]?.[0] ?? 0,
    end: selection.ranges.at(-1)?.[1] ?? 0,
  };
  const conditions = [
    "lines.time >= :start and lines.time < :end",
    selection.ranges.length > 1 &&
      params.ranges &&
      "exists (select 1 from json_each(:ranges) where lines.time >= value ->> 0 and lines.time < value ->> 1)",
    params.slices && "slice_id in (select value from json_each(:slices))",
    params.classes && "class_id in (select value from json_each(:classes))",
    params.conversations &&
      "conversation_id in (select id from conversations where name in (select value from json_each(:conversations)))",
  ];
  return { where: conditions.filter(Boolean).join(" and "), params };
}
