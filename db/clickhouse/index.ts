import type { Connection } from "@/db/connection";
import { currentPrices, pricesDigest } from "@/db/settings/price-book";
import { readSetting } from "@/db/settings/values";
import type { SenderSpan, UsageReader } from "@/lib/query/usage-store";
import type { Database } from "./database";
import { listCalls } from "./queries/calls";
import { findConversation, listConversations, scanConversations } from "./queries/conversations";
import { countConversations, rank } from "./queries/ranking";
import { datedExtent, sum } from "./queries/sums";
import { dimensionsInUse, hasData, valuesOf } from "./queries/values";
import { scanScores, scoreNames } from "./scores";
import type { Server } from "./server";
import type { State } from "./state";

/** `settings` has the prices. `current` gives the state once the database is ready to be read. */
export function clickHouseReader(database: Database, settings: Connection, current: () => Promise<State>): UsageReader {
  const { server } = database;
  const read = async <Result>(work: (state: State) => Promise<Result>) => work(await current());

  async function* stream<Item>(items: () => AsyncIterable<Item>) {
    await current();
    yield* items();
  }

  return {
    senderSpans: () => read(() => listSenders(server)),
    sum: (selection, groupBy) => read((state) => sum(database, state, selection, groupBy)),
    rank: (selection, groupings, ranking) => read((state) => rank(database, state, selection, groupings, ranking)),
    countConversations: (selection, groupings) => read(() => countConversations(server, selection, groupings)),
    values: (dimension, options) => read((state) => valuesOf(server, state, dimension, options)),
    dimensions: () => read((state) => dimensionsInUse(server, state)),
    datedExtent: (within) => read(() => datedExtent(server, within)),
    hasData: () => read(() => hasData(server)),

    calls: (selection, page) => read(() => listCalls(server, selection, page)),
    conversations: (selection, page) =>
      read(() => listConversations(database, currentPrices(settings).book, selection, page)),
    findConversation: (name) => read(() => findConversation(server, name)),
    scan: (selection, only) => stream(() => scanConversations(server, selection, only)),
    scoreNames: (limit) => read(() => scoreNames(server, limit)),
    scanScores: (selection, name, also) => stream(() => scanScores(server, selection, name, also)),

    revision: () =>
      read(async ({ revision }) => `${revision} ${readSetting(settings, "revision")} ${pricesDigest(settings)}`),
  };
}

async function listSenders(server: Server): Promise<SenderSpan[]> {
  const rows = await server.select<[string, number, number, number]>(`
    select JSONExtractString(body, 'name') as name, max(id), min(JSONExtractUInt(body, 'started_at')), max(JSONExtractUInt(body, 'heartbeat_at')) as heard
    from imports final where JSONExtractString(body, 'via') = 'live' group by name order by heard desc`);
  return rows.map(([name, latestImportId, firstHeardAt, lastHeardAt]) => ({
    name,
    latestImportId,
    firstHeardAt,
    lastHeardAt,
  }));
}
