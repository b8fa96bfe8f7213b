import { closeSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { Collector } from "./collector";
import { addRejection, addReport, emptyReport } from "./file-report";
import type { Bytes } from "./framing/bytes";
import { readAppended, readSource } from "./read-source";
import type { EarlierRead, FilePart } from "./types";

const CHUNK_BYTES = 256 * 1024;

export interface LogSource {
  serial: number;
  name: string;
  inFolder: boolean;
}

export interface FileJob extends LogSource {
  path: string;
  /** Present where a watch holds the file open, since it may lose its path. */
  descriptor?: number;
  cacheKey?: string;
  stamp: string | null;
  earlier?: EarlierRead;
  /** An estimate, for sharing out the work and showing progress. */
  bytesToRead: number;
}

/** `bytesRead` counts those since the part before. */
export type SendPart = (part: FilePart, bytesRead: number) => Promise<void>;

/** Reads a stream that cannot be read twice: an upload, or standard input. */
export async function readStream({ serial, name, inFolder }: LogSource, bytes: Bytes, send: SendPart) {
  const collector = new Collector((copies) => send({ serial, name, copies }, 0));
  const { report } = await readSource(bytes, inFolder, collector);
  await send({ serial, name, copies: collector.take(), end: { bookmark: { stamp: null, report } } }, 0);
}

/** Reads a file in order, and keeps a checksum of all that it has read. */
class Cursor {
  offset = 0;
  checksum = 0;
  constructor(private readonly descriptor: number) {}

  /** Reading in step with parsing spares a hand-off to another thread for each chunk. */
  async *chunks(end = Number.POSITIVE_INFINITY): Bytes {
    while (this.offset < end) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - this.offset));
      const chunk = buffer.subarray(0, readSync(this.descriptor, buffer, 0, buffer.length, this.offset));
      if (chunk.length === 0) return;
      this.offset += chunk.length;
      this.checksum = crc32(chunk, this.checksum);
      yield chunk;
    }
  }

  /** Moves past the start of the file where it still is what was read before. Otherwise stays at the start. */
  async passes({ offset, checksum }: { offset: number; checksum: number }): Promise<boolean> {
    for await (const _ of this.chunks(offset));
    if (this.offset === offset && this.checksum === checksum) return true;
    this.offset = this.checksum = 0;
    return false;
  }
}

/** Reads a file on disk: only its new end where it has grown, and all of it where it was rewritten. */
export async function readFile(job: FileJob, send: SendPart) {
  const { serial, name, earlier } = job;
  let descriptor: number;
  try {
    descriptor = job.descriptor ?? openSync(job.path, "r");
  } catch (error) {
    const report = emptyReport();
    addRejection(report, { line: null }, unreadableReason(error));
    return send({ serial, name, copies: [], end: { bookmark: { stamp: null, report } } }, 0);
  }
  try {
    const cursor = new Cursor(descriptor);
    const resume = earlier?.bookmark.resume;
    const base = resume && (await cursor.passes(resume)) ? earlier : undefined;
    let sentOffset = 0;
    const sendPart = (part: Pick<FilePart, "copies" | "end">) => {
      const bytesRead = cursor.offset - sentOffset;
      sentOffset = cursor.offset;
      return send({ serial, name, baseId: base?.id, ...part }, bytesRead);
    };
    const collector = new Collector((copies) => sendPart({ copies }));
    const outcome = await (base && resume
      ? readAppended(cursor.chunks(), resume, collector)
      : readSource(cursor.chunks(), job.inFolder, collector));

    const report = base?.bookmark.report ?? emptyReport();
    addReport(report, base ? { ...outcome.report, filesRead: 0 } : outcome.report);
    const copies = collector.take();
    const { resumePoint } = outcome;
    const next =
      resumePoint && !collector.remembers
        ? { ...resumePoint, offset: cursor.offset, checksum: cursor.checksum }
        : undefined;
    await sendPart({
      copies,
      end: { cacheKey: job.cacheKey, bookmark: { stamp: job.stamp, resume: next, report } },
    });
  } finally {
    if (job.descriptor === undefined) closeSync(descriptor);
  }
}

export function unreadableReason(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" ? "There is no such file or folder." : `It cannot be read (${code}).`;
}
