import { getImport, listImports, type StoredImport } from "@/db/sqlite/imports";
import { isoTime } from "@/lib/calendar";
import { emptySummary } from "@/lib/ingest/summary";
import { wholeNumber } from "@/lib/options";
import { pageOf, pagingOptions } from "@/lib/query/paging";
import { dataOptions } from "@/lib/query/query";
import { defineReport } from "./report";

export const importId = wholeNumber(1, Number.MAX_SAFE_INTEGER).describe("The import's number.");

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
    runs: summary?.runs ?? null,
    rejected_count: summary?.rejected_count ?? null,
    given: given ? { ...given, time: isoTime(given.time ?? null) ?? undefined } : null,
    error,
  };
}

export const imports = defineReport({
  summary: "Imports, newest first.",
  options: dataOptions.extend(pagingOptions),
  tables: ["imports"],
  async run({ usage: { connection: store } }, { limit, cursor }) {
    const listed = await listImports(store, limit + 1, cursor?.[0]);
    const { rows, next_cursor } = pageOf(
      listed.map((row) => ({ ...row, cursor: [row.id] })),
      limit,
    );
    return { imports: rows.map(headingOf), next_cursor };
  },
});

export const importDetails = defineReport({
  summary: "One import, with what it skipped and rejected.",
  options: dataOptions.extend({ id: importId }),
  tables: ["rejected"],
  async run({ usage: { connection: store } }, { id }) {
    const stored = await getImport(store, id);
    const { rejected, notices } = stored.summary ?? emptySummary();
    return { ...stored.summary, ...headingOf(stored), rejected, notices };
  },
});
