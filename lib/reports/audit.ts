import { isoTime } from "@/lib/calendar";
import { pageOf, pagingOptions } from "@/lib/query/paging";
import { dataOptions } from "@/lib/query/query";
import { defineReport } from "./report";

export const audit = defineReport({
  summary: "Every change by page, API or command, the latest first.",
  options: dataOptions.extend(pagingOptions),
  tables: ["changes"],
  isForAdmins: true,
  async run({ settings }, { cursor, limit }) {
    const entries = await settings.listAuditEntries({ before: cursor?.[0], limit: limit + 1 });
    const { rows, next_cursor } = pageOf(
      entries.map((entry) => ({ ...entry, cursor: [entry.id] })),
      limit,
    );
    return {
      changes: rows.map(({ at, who, via, action, details }) => ({
        at: isoTime(at) as string,
        who,
        via,
        action,
        details,
      })),
      next_cursor,
    };
  },
});
