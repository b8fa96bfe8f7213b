import { withStatus } from "@/db/common/imports";
import type { Connection } from "@/db/connection";
import { currentPrices, pricesDigest } from "@/db/settings/price-book";
import { readSetting } from "@/db/settings/values";
import { describeError } from "@/lib/errors";
import type { UsageStore } from "@/lib/query/usage-store";
import { DERIVE_VERSION } from "@/lib/usage/derive";
import type { Database } from "./database";
import { forget } from "./forget";
import { ImportWriter } from "./import-writer";
import { importsNumbered, listImports, listSenders } from "./imports";
import { listCalls } from "./queries/calls";
import { findConversation, listConversations, scanConversations } from "./queries/conversations";
import { countConversations, rank } from "./queries/ranking";
import { findResponse } from "./queries/response";
import { datedExtent, sum } from "./queries/sums";
import { dimensionsInUse, hasData, valuesOf } from "./queries/values";
import { scanScores, scoreNames } from "./scores";
import type { State } from "./state";
import { runTask, writingTo } from "./tasks";
import type { Write } from "./write";

/** `settings` has the prices. `migrate` makes the database ready, and is tried again at each call until it has worked. */
export function clickHouseUsage(database: Database, settings: Connection, migrate: () => Promise<void>): UsageStore {
  const { server } = database;
  let isMigrated = false;

  /** Every call begins here, so the store comes up by itself whenever ClickHouse does. */
  async function current(onProgress?: (share: number) => void): Promise<State> {
    if (!isMigrated) await migrate();
    isMigrated = true;
    const state = await database.state();
    if (state.deriveVersion === DERIVE_VERSION && !database.isLeftUnfinished(state)) return state;
    return writingTo(database, async (write) => write.state, { onProgress });
  }
  const read = async <Result>(work: (state: State) => Promise<Result>) => work(await current());
  const change = <Result>(work: (write: Write) => Promise<Result>) => read(() => writingTo(database, work));
  async function* stream<Item>(items: () => AsyncIterable<Item>) {
    await current();
    yield* items();
  }

  return {
    beginImport: (heading) => read((state) => ImportWriter.begin(database, state, heading)),
    imports: (page) => read(() => listImports(server, page)),
    findImport: (id) => read(async () => (await importsNumbered(server, [id])).map(withStatus)[0]),
    senders: () => read(() => listSenders(server)),
    retract: (importId) => change(async (write) => void (await runTask(write, { name: "retract", importId }))),
    forget: (dimension, value) => change((write) => forget(write, dimension, value)),

    sum: (selection, groupBy) => read((state) => sum(database, state, selection, groupBy)),
    rank: (selection, groupings, ranking) => read((state) => rank(database, state, selection, groupings, ranking)),
    countConversations: (selection, groupings) => read(() => countConversations(server, selection, groupings)),
    values: (dimension, options) => read((state) => valuesOf(server, state, dimension, options)),
    dimensions: () => read((state) => dimensionsInUse(server, state)),
    datedExtent: () => read(() => datedExtent(server)),
    hasData: () => read(() => hasData(server)),

    calls: (selection, page) => read(() => listCalls(server, selection, page)),
    conversations: (selection, page) =>
      read(() => listConversations(database, currentPrices(settings).book, selection, page)),
    findConversation: (name) => read(() => findConversation(server, name)),
    findResponse: (id) => read((state) => findResponse(database, state, id)),
    scan: (selection, only) => stream(() => scanConversations(server, selection, only)),

    scoreNames: (limit) => read(() => scoreNames(server, limit)),
    scanScores: (selection, name, also) => stream(() => scanScores(server, selection, name, also)),

    revision: () =>
      read(async ({ revision }) => `${revision} ${readSetting(settings, "revision")} ${pricesDigest(settings)}`),
    // Settings, sign-in and the server's start must work while ClickHouse is away.
    catchUp: (onProgress) =>
      current(onProgress).then(
        () => {},
        (error) => (describeError(error).code === "unavailable" ? undefined : Promise.reject(error)),
      ),
  };
}
