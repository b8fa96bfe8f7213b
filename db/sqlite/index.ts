import type { Selection } from "@/lib/query/selection";
import type { SenderSpan, UsageReader } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { readSetting } from "../settings/values";
import { Catalog } from "./catalog";
import { listCalls } from "./queries/calls";
import { findConversation, listConversations, scanConversations } from "./queries/conversations";
import { countConversations, rank } from "./queries/ranking";
import { datedExtent, sum } from "./queries/sums";
import { loadTeamRules } from "./queries/team-sql";
import { dimensionsInUse, valuesOf } from "./queries/values";
import { scanScores, scoreNames } from "./scores";

export function sqliteReader(connection: Connection): UsageReader {
  const catalog = new Catalog(connection);
  const read = async <Result>(work: () => Result) => connection.read(work);

  function select<Result>({ teamRules }: Selection, work: () => Result) {
    loadTeamRules(connection, teamRules);
    return read(work);
  }

  return {
    senderSpans: () => read(() => listSenders(connection)),
    sum: (selection, groupBy) => select(selection, () => sum(connection, catalog, selection, groupBy)),
    rank: (selection, groupings, ranking) =>
      select(selection, () => rank(connection, catalog, selection, groupings, ranking)),
    countConversations: (selection, groupings) =>
      select(selection, () => countConversations(connection, selection, groupings)),
    values: async (dimension, options) => valuesOf(connection, dimension, options),
    dimensions: () => read(() => dimensionsInUse(connection)),
    datedExtent: (within) => read(() => datedExtent(connection, within)),
    hasData: async () => connection.statement("select 1 from totals limit 1").get() !== undefined,

    calls: (selection, page) => select(selection, () => listCalls(connection, catalog, selection, page)),
    conversations: (selection, page) =>
      select(selection, () => listConversations(connection, catalog, selection, page)),
    findConversation: (name) => read(() => findConversation(connection, catalog, name)),
    scan: (selection, only) => scanConversations(connection, catalog, selection, only),
    scoreNames: async (limit) => scoreNames(connection, limit),
    scanScores: (selection, name, also) => scanScores(connection, catalog, selection, name, also),

    revision: async () => readSetting(connection, "revision") ?? "0",
  };
}

function listSenders(connection: Connection): SenderSpan[] {
  return connection
    .statement(`select name, max(id) as latestImportId, min(started_at) as firstHeardAt, max(heartbeat_at) as lastHeardAt
      from imports where via = 'live' group by name order by lastHeardAt desc`)
    .all() as SenderSpan[];
}
