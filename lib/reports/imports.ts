import { isoTime } from "@/lib/calendar";
import { emptySummary } from "@/lib/ingest/summary";
import { importId, importNumbered } from "@/lib/query/imports";
import { pageOf, pagingOptions } from "@/lib/query/paging";
import { dataOptions } from "@/lib/query/query";
import type { StoredImport } from "@/lib/query/usage-store";
import { withoutMarkers } from "@/lib/usage/forgotten";
import { defineReport } from "./report";

/** An import that never got to count has unknown counts, not zeros. */
function headingOf({ id, name, via, status, started_at, given, summary, error }: StoredImport) {
  return {
    id,
    name,
    via,
    status,
    started_at: isoTime(started_at),
    responses_new: summary?.responses_new ?? null,
    responses_known: summary?.responses_known ?? null,
    rejected_count: summary?.rejected_count ?? null,
    given: given ? { ...withoutMarkers(given), time: isoTime(given.time ?? null) ?? undefined } : null,
    error,
    responses_changed: summary?.responses_changed ?? null,
    responses_pruned: summary?.responses_pruned ?? null,
    runs: summary?.runs ?? null,
    scores_stored: summary?.scores_stored ?? null,
  };
}

export const imports = defineReport({
  summary: "Imports, newest first.",
  options: dataOptions.extend(pagingOptions),
  tables: ["imports"],
  async run({ usage }, { limit, cursor }) {
    const { rows, next_cursor } = pageOf(await usage.imports({ after: cursor, limit: limit + 1 }), limit);
    return { imports: rows.map(headingOf), next_cursor };
  },
});

export const importDetails = defineReport({
  summary: "One import, with what it skipped and rejected.",
  options: dataOptions.extend({ id: importId }),
  tables: ["rejected"],
  async run({ usage }, { id }) {
    const stored = await importNumbered(usage, id);
    const { rejected, notices } = stored.summary ?? emptySummary();
    return { ...stored.summary, ...headingOf(stored), rejected, notices };
  },
});
