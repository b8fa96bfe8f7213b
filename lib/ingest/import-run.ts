import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { describeError } from "@/lib/errors";
import { READER_VERSION } from "@/lib/usage/copy";
import { addRejection, emptyReport, type FileReport } from "./file-report";
import { type FoundFile, findFiles } from "./find-files";
import type { Bytes } from "./framing/bytes";
import type { HeldFiles } from "./held-files";
import { digestOf } from "./made-up-ids";
import { fileNameOf, withoutPaths } from "./private-names";
import { type FileJob, readStream } from "./read-file";
import { bytesToRead, readFiles } from "./reader-pool";
import { summarize } from "./summary";
import type { Destination, FilePart, ImportSummary } from "./types";

/** For a destination that names no size of its own. */
const COPIES_PER_WRITE = 4000;

export type OnProgress = (bytesRead: number, totalBytes: number) => void;

/** One import: takes files and streams, and writes their records to a destination in batches. */
export class ImportRun {
  private readonly reports = new Map<string | number, { name: string; report: FileReport }>();
  private readonly stamps = new Map<string, string>();
  private readonly identityBySerial = new Map<number, string>();
  private waiting: FilePart[] = [];
  private waitingCopies = 0;
  private writing = Promise.resolve();
  private serial = 0;

  constructor(
    private readonly destination: Destination,
    private readonly held?: HeldFiles,
  ) {}

  /** Runs `work`, and leaves the import done or, where that fails, interrupted. */
  async complete(work: () => Promise<unknown>): Promise<ImportSummary> {
    try {
      await work();
      return await this.conclude("done");
    } catch (error) {
      // Where even this cannot be written, the stopped heartbeat shows the import as interrupted.
      await this.destination.interrupt?.(withoutPaths(describeError(error).message)).catch(() => {});
      throw error;
    }
  }

  /** What it resolves to names files in full, for the terminal. What it stores does not. */
  async conclude(status: "running" | "done"): Promise<ImportSummary> {
    await this.flush();
    const counts = await this.destination.counts();
    const reports = [...this.reports.values()];
    await this.destination.conclude?.(
      summarize(
        reports.map(({ name, report }) => ({ name: fileNameOf(name), report })),
        counts,
      ),
      status,
    );
    return summarize(reports, counts);
  }

  async addStream(name: string, bytes: Bytes, inFolder = false) {
    const serial = ++this.serial;
    await readStream({ serial, name, inFolder }, bytes, (part) => this.take(part));
  }

  /** Can be called again to follow a folder. Resolves to whether any file was new or had changed. */
  async addPaths(paths: string[], onProgress?: OnProgress): Promise<boolean> {
    const jobs: FileJob[] = [];
    const unchanged: number[] = [];
    const all = findFiles(paths);
    for (const found of this.held?.include(all) ?? all) {
      if (found.kind === "pipe") await this.addStream(found.path, createReadStream(found.path));
      else if (found.kind === "unreadable")
        addRejection(this.reportOn(found.path, found.path), { line: null }, found.reason);
      else if (this.stamps.get(found.identity) !== found.stamp) {
        if (found.isSettled) this.stamps.set(found.identity, found.stamp);
        const job = await this.jobFor(found);
        const { earlier } = job;
        if (earlier?.bookmark.stamp === found.stamp) {
          this.reportOn(found.identity, found.path, earlier.bookmark.report);
          unchanged.push(earlier.id);
        } else {
          this.reportOn(found.identity, found.path);
          this.identityBySerial.set(job.serial, found.identity);
          jobs.push(job);
        }
      }
    }
    if (unchanged.length > 0) await this.destination.reuse?.(unchanged);
    const totalBytes = bytesToRead(jobs);
    let bytesRead = 0;
    await readFiles(jobs, (part, bytes) => {
      bytesRead += bytes;
      onProgress?.(Math.min(bytesRead, totalBytes), totalBytes);
      return this.take(part);
    });
    await this.flush();
    return jobs.length + unchanged.length > 0;
  }

  private async jobFor({ path, inFolder, identity, descriptor, size, stamp, isSettled }: FoundFile): Promise<FileJob> {
    const cacheKey = digestOf([READER_VERSION, resolve(path), identity, inFolder]);
    const earlier = await this.destination.recall(cacheKey);
    return {
      serial: ++this.serial,
      name: path,
      path,
      inFolder,
      descriptor,
      cacheKey,
      stamp: isSettled ? stamp : null,
      earlier,
      bytesToRead: Math.abs(size - (earlier?.bookmark.resume?.offset ?? 0)),
    };
  }

  /** Keyed by the file, so that a followed one has one report, and the reports keep the order of the files. */
  private reportOn(key: string, path: string, report = emptyReport()): FileReport {
    this.reports.set(key, { name: path, report });
    return report;
  }

  private async take(part: FilePart) {
    if (part.end) {
      this.reports.set(this.identityBySerial.get(part.serial) ?? part.serial, {
        name: part.name,
        report: part.end.bookmark.report,
      });
      this.identityBySerial.delete(part.serial);
    }
    this.waiting.push({ ...part, name: fileNameOf(part.name) });
    this.waitingCopies += part.copies.length + 1;
    if (this.waitingCopies >= (this.destination.copiesPerWrite ?? COPIES_PER_WRITE)) await this.flush();
  }

  /** Writes follow one another, so that a file's end is never stored before its records, or after a failure. */
  private flush(): Promise<void> {
    const parts = this.waiting;
    this.waiting = [];
    this.waitingCopies = 0;
    if (parts.length > 0) this.writing = this.writing.then(() => this.destination.write(parts));
    return this.writing;
  }
}
