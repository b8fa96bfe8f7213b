import { openLedger } from "@/db/open";
import type { ActionName } from "@/lib/admin";
import type { DataSet } from "@/lib/paths";
import type { Only } from "@/lib/query/limited";
import { openingFor } from "@/lib/query/limited";
import type { Actor } from "@/lib/query/settings-store";
import type { RawOptions, ReportName } from "@/lib/reports";
import { csvPage } from "@/lib/reports/csv";
import { exportChunks } from "@/lib/reports/export";
import { answerParent } from "@/lib/rpc";
import { actAs, answerFor, headroom } from "./in-thread";

const exportsUnderWay = new Map<number, AsyncGenerator<string>>();

// Answers leave as text, which the thread that serves can pass on without work.
const analyst = {
  open: async () => void (await openLedger()),
  json: async (name: ReportName, options: RawOptions, only: Only) =>
    JSON.stringify(await answerFor(only)(name, options)),
  csvPage: (name: ReportName, table: string, options: RawOptions, only: Only) =>
    csvPage(answerFor(only), name, table, options),
  beginExport: async (id: number, options: RawOptions, only: Only) =>
    void exportsUnderWay.set(id, exportChunks(openingFor(openLedger, only), options)),
  nextOfExport: (id: number) => (exportsUnderWay.get(id) as AsyncGenerator<string>).next(),
  endExport: async (id: number) => void exportsUnderWay.delete(id),
  headroom,
  act: (name: ActionName, options: RawOptions, actor: Actor): Promise<object> => actAs(actor)(name, options),
  /** A kept answer may lag behind the logs, but never behind `settings`, since whoever sets one looks for it at once. */
  async revision(dataSet: DataSet) {
    const { usage, book, settings } = await openLedger(dataSet);
    return {
      // An answer also depends on which day is today, and some zone's day ends on every hour.
      revision: `${await usage.revision()} ${new Date().toISOString().slice(0, 13)}`,
      settings: JSON.stringify([
        book.ownPrices,
        book.discounts,
        await settings.listSetAside(),
        await settings.readWriteTools(),
      ]),
    };
  },
};

export type AnalystThread = typeof analyst;

answerParent(analyst);
