import type { Database } from "@/db/clickhouse/database";
import { Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { State } from "@/db/clickhouse/state";
import { columnsOf, dimensionsOf } from "@/db/common/rollup";
import type { Selection } from "@/lib/query/selection";
import type { Grouping, Ranking, Values, Weigher } from "@/lib/query/usage-store";
import type { Selected } from "./sums";
import { selectedRows, selectedSums } from "./sums";
import { WEIGHED, weightSql } from "./weights";

const withNones = (values: string[]): Values => values.map((value) => value || null);

function valuesSql(groupings: Grouping[], { sqlOfValue }: Selected, parameters: Parameters): string[] {
  return groupings.map((grouping, index) => {
    if ("ofRange" in grouping) return `${parameters.texts(grouping.ofRange)}[range + 1] as v${index}`;
    const logged = sqlOfValue(grouping.dimension);
    if (!grouping.rename) return `${logged} as v${index}`;
    const [from, to] = [Object.keys(grouping.rename), Object.values(grouping.rename)];
    return `transform(${logged}, ${parameters.texts(["", ...from])}, ${parameters.texts(["", ...to])}, '') as v${index}`;
  });
}

export async function countConversations(server: Server, selection: Selection, groupings: Grouping[]) {
  if (selection.ranges.length === 0) return [];
  const parameters = new Parameters();
  const selected = selectedRows(selection, parameters);
  const rows = await server.select<[number, ...string[]]>(
    `select uniqExact(conversation_id), ${valuesSql(groupings, selected, parameters)}
    from ${selected.from} group by ${columnsOf(groupings)}`,
    parameters,
  );
  return rows.map(([conversations, ...values]) => ({ values: withNones(values), conversations }));
}

export async function rank(
  database: Database,
  state: State,
  selection: Selection,
  groupings: Grouping[],
  { score, per, isAscending, search, alsoFound = [], offset, limit }: Ranking,
) {
  if (selection.ranges.length === 0) return { groups: [], count: 0 };
  const parameters = new Parameters();
  const kinds = await database.kinds.all();
  const columns = columnsOf(groupings);
  const isPerConversation = per === "conversation";
  const selected = selectedSums(
    state,
    selection,
    [...dimensionsOf(groupings), ...(isPerConversation ? [per] : [])],
    parameters,
  );
  // Counts are added up before they are weighed, so that rows which were taken back cancel exactly.
  const byKind = `select ${valuesSql(groupings, selected, parameters)}, kind_id, range,
      ${WEIGHED.map((name) => `sum(selected.${name}) as ${name}`)}
      ${isPerConversation ? ", uniqExactState(conversation_id) as conversations" : ""}
    from ${selected.from} as selected group by ${columns}, kind_id, range`;
  const total = (weigh: Weigher) => `sum(${weightSql(weigh, kinds, selection.ranges.length)})`;
  const divisor = per && ` / nullIf(${isPerConversation ? "uniqExactMerge(conversations)" : total(per)}, 0)`;
  const direction = isAscending ? "asc" : "desc";
  const order = score
    ? [`${total(score)}${divisor ?? ""} ${direction} nulls last`, ...columns]
    : columns.map((column) => `${column} = '', ${column} ${direction}`);
  const matches =
    search &&
    columns.map((column) => `(${parameters.isIn(column, search)} or has(${parameters.texts(alsoFound)}, ${column}))`);
  const rows = await database.server.select<[number, ...string[]]>(
    `select count() over (), ${columns} from (${byKind}) where rows != 0 and (${matches ? matches.join(" or ") : "true"})
    group by ${columns} order by ${order} limit ${limit} offset ${offset}`,
    parameters,
  );
  return { groups: rows.map(([, ...values]) => withNones(values)), count: rows[0]?.[0] ?? 0 };
}
