import { Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import { unpackTimeline } from "@/db/clickhouse/timeline";
import { listedCall } from "@/db/common/timeline";
import type { Selection } from "@/lib/query/selection";
import type { Page } from "@/lib/query/usage-store";
import type { Outcome } from "@/lib/usage/row";
import type { StoredRecord } from "@/lib/usage/stored";
import { timeSql, whereSql } from "./selection-sql";

const ORDER = "minus_time, minus_conversation, minus_position";

export async function listCalls(server: Server, selection: Selection, page: Page & { outcome?: Outcome }) {
  const { ranges } = selection;
  const parameters = new Parameters();
  const [time = ranges.at(-1)?.[1] ?? 0, conversationId = 0, position = 0] = page.after ?? [];
  const rows = await server.select<[body: string, conversation: string, ...cursor: number[]]>(
    `select body, conversation, -minus_time, -minus_conversation, -minus_position from advisor_calls final
    where minus_time between ${-time} and ${-(ranges[0]?.[0] ?? 0)} and (${ORDER}) > (${[-time, -conversationId, -position]})
      ${page.outcome ? `and outcome = ${parameters.text(page.outcome)}` : ""}
      and ${timeSql(selection)} and ${whereSql(selection, parameters)}
    order by ${ORDER} limit ${page.limit} settings max_block_size = 2048`,
    parameters,
  );
  return rows.map(([body, conversation, ...cursor]) =>
    listedCall(unpackTimeline(body)[0] as StoredRecord, conversation, cursor),
  );
}
