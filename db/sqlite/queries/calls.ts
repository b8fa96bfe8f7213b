import { listedCall, unpackRecord } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import type { Catalog } from "@/db/sqlite/catalog";
import type { Selection } from "@/lib/query/selection";
import type { ListedCall, Page, Paged } from "@/lib/query/usage-store";
import type { Outcome } from "@/lib/usage/row";
import { Parameters } from "./parameters";
import { timeSql, whereSql } from "./selection-sql";

/** A page costs the same wherever in the list it is. */
export function listCalls(
  connection: Connection,
  catalog: Catalog,
  selection: Selection,
  { outcome, after, limit }: Page & { outcome?: Outcome },
): Paged<ListedCall>[] {
  const { ranges, where } = selection;
  const parameters = new Parameters();
  const [time = ranges.at(-1)?.[1] ?? 0, conversationId = 0, position = 0] = after ?? [];
  const isOfConversations = where.some(({ dimension }) => dimension === "conversation");
  const rows = connection.sqlite
    .prepare(`select body, (select name from conversations where id = conversation_id), time, conversation_id, position
      from calls ${isOfConversations ? "" : `indexed by calls_by_${outcome ? "outcome" : "time"}`}
      where ${outcome ? `outcome = ${parameters.add(outcome)} and` : ""} time >= ${parameters.add(ranges[0]?.[0] ?? 0)}
        and (time, conversation_id, position) < (${[time, conversationId, position].map((part) => parameters.add(part))})
        and ${timeSql(selection, parameters)} and ${whereSql(selection, parameters, (dimension) => dimension === "conversation")}
      order by time desc, conversation_id desc, position desc limit ${parameters.add(limit)}`)
    .raw()
    .all(parameters.values) as [string, string, ...number[]][];
  return rows.map(([body, conversation, ...cursor]) =>
    listedCall(unpackRecord(JSON.parse(body), catalog), conversation, cursor),
  );
}
