import type { UsageStore } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { readSetting } from "../settings/values";
import { Catalog } from "./catalog";
import { forgetValue } from "./copies/forget";
import { retractImport } from "./copies/retract";
import { catchUp } from "./derived/catch-up";
import { ImportWriter } from "./import-writer";
import { findImport, listImports } from "./imports";
import { listCalls } from "./queries/calls";
import { findConversation, listConversations, scanConversations } from "./queries/conversations";
import { countConversations, rank } from "./queries/ranking";
import { findResponse } from "./queries/response";
import { datedExtent, sum } from "./queries/sums";
import { dimensionsInUse, valuesOf } from "./queries/values";
import { listSenders } from "./senders";

export function sqliteUsage(connection: Connection): UsageStore {
  const catalog = new Catalog(connection);
  const read = async <Result>(work: () => Result) => connection.read(work);
  return {
    beginImport: (heading) => ImportWriter.begin(connection, heading),
    imports: async (page) => listImports(connection, page),
    findImport: async (id) => findImport(connection, id),
    senders: () => read(() => listSenders(connection)),
    retract: (importId) => connection.write(() => retractImport(connection, importId)),
    forget: (dimension, value) => connection.write(() => forgetValue(connection, dimension, value)),

    sum: (selection, groupBy) => read(() => sum(connection, catalog, selection, groupBy)),
    rank: (selection, groupings, ranking) => read(() => rank(connection, catalog, selection, groupings, ranking)),
    countConversations: (selection, groupings) => read(() => countConversations(connection, selection, groupings)),
    values: async (dimension, options) => valuesOf(connection, dimension, options),
    dimensions: () => read(() => dimensionsInUse(connection)),
    datedExtent: () => read(() => datedExtent(connection)),
    hasData: async () => connection.statement("select 1 from totals limit 1").get() !== undefined,

    calls: (selection, page) => read(() => listCalls(connection, catalog, selection, page)),
    conversations: (selection, page) => read(() => listConversations(connection, catalog, selection, page)),
    findConversation: (name) => read(() => findConversation(connection, catalog, name)),
    findResponse: (id) => read(() => findResponse(connection, id)),
    scan: (selection, only) => scanConversations(connection, catalog, selection, only),

    revision: async () => readSetting(connection, "revision") ?? "0",
    catchUp: (onProgress) => catchUp(connection, onProgress),
  };
}
