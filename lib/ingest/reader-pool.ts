import { availableParallelism } from "node:os";
import { startWorker } from "@/lib/rpc";
import { type FileJob, readFile, type SendPart } from "./read-file";

/** Under this, starting threads costs more than they save. */
const PARALLEL_FROM_BYTES = 16 * 1024 * 1024;
const MAX_THREADS = 3;
/** Files under way in each thread, so that it has work while this one is busy in the store. */
const FILES_PER_THREAD = 6;

export interface ReaderThread {
  readFile(job: FileJob): Promise<void>;
}

/** Parts cross as JSON, which is quicker than a structured clone. */
export interface ReaderParent {
  takePart(json: string, bytesRead: number): Promise<void>;
}

export async function readFiles(jobs: FileJob[], totalBytes: number, send: SendPart) {
  if (totalBytes < PARALLEL_FROM_BYTES) {
    for (const job of jobs) await readFile(job, send);
    return;
  }
  const parent: ReaderParent = { takePart: (json, bytesRead) => send(JSON.parse(json), bytesRead) };
  const threadCount = Math.min(availableParallelism(), MAX_THREADS, jobs.length);
  const threads = Array.from({ length: threadCount }, () => startWorker<ReaderThread>("reader", parent));
  const queue = jobs.values();
  try {
    const lanes = Array.from({ length: FILES_PER_THREAD }, () => threads).flat();
    await Promise.all(
      lanes.map(async (thread) => {
        for (const job of queue) await thread.call.readFile(job);
      }),
    );
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}
