import { isoTime } from "@/lib/calendar";
import { dataOptions } from "@/lib/query/query";
import { defineReport } from "./report";

export const senders = defineReport({
  summary: "The programs that send live batches, and when each was last heard. The counts are of its latest UTC day.",
  options: dataOptions,
  tables: ["senders"],
  async run({ usage }) {
    const heard = await usage.senderSpans();
    const imports = new Map(
      (await usage.findImports(heard.map((one) => one.latestImportId))).map((one) => [one.id, one]),
    );
    return {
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
