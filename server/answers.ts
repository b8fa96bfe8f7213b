import type { ActionName, Result } from "@/lib/admin";
import type { HeadroomAnswer } from "@/lib/headroom";
import type { Answer, ReportName } from "@/lib/reports";
import type { ExportRow } from "@/lib/reports/export";
import type { WriterThread } from "@/workers/writer";

type ReportAnswers = {
  [Name in ReportName]: Answer<Name> & {
    /** The answer is about the sample. */
    synthetic?: true;
  };
};

type ActionAnswers = { [Name in ActionName]: Result<Name> };

/** All that the API can answer, by name. The build turns this type into JSON Schemas. */
export interface Answers extends ReportAnswers, ActionAnswers {
  health: { status: "ok" };
  openApi: { openapi: string; info: { title: string; version: string }; paths: object; components: object };
  message: { message: string };
  importLogs: Awaited<ReturnType<WriterThread["importLogs"]>>;
  importScores: Awaited<ReturnType<WriterThread["importScores"]>>;
  headroom: HeadroomAnswer;
  importBill: Awaited<ReturnType<WriterThread["importBill"]>>;
  importTeams: Awaited<ReturnType<WriterThread["importTeams"]>>;
  /** Each line of it. */
  export: ExportRow & { synthetic?: true };
  Error: { error: { code: string; message: string } };
}
