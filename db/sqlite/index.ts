import type { UsageStore } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { revisionOf } from "../settings/values";
import { scanConversations } from "./conversations";
import { ImportWriter } from "./import-writer";
import { isRankedAtCurrentPrices, rerankIfRepriced } from "./posting/ranks";

export const sqliteUsage = (connection: Connection): UsageStore => ({
  connection,
  beginImport: (heading) => ImportWriter.begin(connection, heading),
  scan: (selection, only) => scanConversations(connection, selection, only),
  revision: () => revisionOf(connection),
  async catchUp() {
    if (!isRankedAtCurrentPrices(connection)) await connection.write(() => rerankIfRepriced(connection));
  },
});
