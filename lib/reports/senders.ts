import * as z from "zod";
import { isoTime } from "@/lib/calendar";
import { wholeNumber } from "@/lib/options";
import { dataOptions } from "@/lib/query/query";
import { defineReport } from "./report";

export const senders = defineReport({
  summary: "The programs that send live batches, and when each was last heard. The counts are of its latest UTC day.",
  options: dataOptions.extend({
    top: wholeNumber(1, 1e6).optional().describe("Only so many, the latest heard first."),
    name: z.string().optional().describe("Put this sender first."),
  }),
  tables: ["senders"],
  async run({ usage }, { top, name: wanted }) {
    const all = await usage.senderSpans();
    const heard = all.toSorted((a, b) => Number(b.name === wanted) - Number(a.name === wanted)).slice(0, top);
    const imports = new Map(
      (await usage.findImports(heard.map((one) => one.latestImportId))).map((one) => [one.id, one]),
    );
    return {
      sender_count: all.length,
      senders: heard.map(({ name, firstHeardAt, lastHeardAt, latestImportId }) => {
        const { lastResponseId, summary } = imports.get(latestImportId) ?? {};
        return {
          name,
          first_heard_at: isoTime(firstHeardAt),
          last_heard_at: isoTime(lastHeardAt),
          last_response_id: lastResponseId ?? null,
          import_id: latestImportId,
          responses_new: summary?.responses_new ?? null,
          rejected_count: summary?.rejected_count ?? null,
        };
      }),
    };
  },
});
