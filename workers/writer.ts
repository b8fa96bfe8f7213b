import { openLedger } from "@/db/open";
import type { ActionName } from "@/lib/admin";
import { noteChange } from "@/lib/admin/audit";
import { billFileOptions } from "@/lib/admin/bill/cells";
import { importConsoleCsv } from "@/lib/admin/bill/console-csv";
import { importTeams } from "@/lib/admin/teams/file";
import type { Bytes } from "@/lib/ingest/framing/bytes";
import { uploadScores } from "@/lib/ingest/scores/import-scores";
import { type ExportForm, importTelemetry } from "@/lib/ingest/telemetry";
import { importUpload } from "@/lib/ingest/upload";
import { parseOptions } from "@/lib/options";
import type { Actor } from "@/lib/query/settings-store";
import type { RawOptions } from "@/lib/reports";
import { answerParent } from "@/lib/rpc";
import { ensureSample } from "@/lib/sample/ensure";
import { actAs, headroom } from "./in-thread";

export interface WriterParent {
  /** Null at the body's end. */
  nextChunk(bodyId: number): Promise<Uint8Array | null>;
}

/** Pulled a chunk at a time, so that a fast sender waits for the store and memory stays flat. */
async function* bodyOf(bodyId: number): Bytes {
  for (let chunk = await parent.nextChunk(bodyId); chunk; chunk = await parent.nextChunk(bodyId)) {
    yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }
}

const writer = {
  headroom,
  act: (name: ActionName, options: RawOptions, actor: Actor): Promise<object> => actAs(actor)(name, options),
  noteChange: async (actor: Actor, action: string, details: object) =>
    noteChange(await openLedger(), actor, action, details),
  importTeams: async (bodyId: number) => importTeams(await openLedger(), bodyOf(bodyId)),
  ensureSample: async () => ensureSample(await openLedger("sample")),
  importLogs: async (bodyId: number, options: RawOptions, contentType: string, tokenUser?: string | null) =>
    importUpload((await openLedger()).usage, bodyOf(bodyId), options, contentType, tokenUser),
  importTelemetry: async (bodyId: number, form: ExportForm, tokenUser?: string | null) =>
    importTelemetry((await openLedger()).usage, bodyOf(bodyId), form, tokenUser),
  importScores: async (bodyId: number, options: RawOptions) =>
    uploadScores((await openLedger()).usage, bodyOf(bodyId), options),
  importBill: async (bodyId: number, options: RawOptions) =>
    importConsoleCsv(await openLedger(), bodyOf(bodyId), parseOptions(billFileOptions, options)),
};

export type WriterThread = typeof writer;

const parent = answerParent<WriterParent>(writer);
