import { availableParallelism } from "node:os";
import { startWorker } from "@/lib/rpc";
import { bodyOf, recordIn } from "@/lib/usage/record-body";
import type { Place } from "./file-report";
import { type FileJob, readFile, type SendPart } from "./read-file";
import type { FilePart } from "./types";

/** Under this, starting threads costs more than they save. */
const PARALLEL_FROM_BYTES = 16 * 1024 * 1024;
const MAX_THREADS = 3;
/** Enough to keep the readers busy for as long as this thread is in the store. */
const FILES_UNDER_WAY = 48;

export interface ReaderThread {
  readFile(job: FileJob): Promise<void>;
}

export interface ReaderParent {
  takePart(packed: ReturnType<typeof pack>, bytesRead: number): Promise<void>;
}

/** Records cross as lines of JSON, which is quicker than a structured clone and is what the store keeps. */
export function pack({ copies, ...part }: FilePart) {
  return {
    ...part,
    records: copies.map(({ record }) => bodyOf(record)).join("\n"),
    places: JSON.stringify(copies.map(({ line, entry }) => ({ line, entry }))),
  };
}

function unpack({ records, places, ...part }: ReturnType<typeof pack>): FilePart {
  const lines = records.split("\n");
  const copies = (JSON.parse(places) as Place[]).map(({ line, entry }, index) => {
    const body = lines[index] as string;
    return { record: recordIn(body), body, line, entry };
  });
  return { ...part, copies };
}

export async function readFiles(jobs: FileJob[], totalBytes: number, send: SendPart) {
  if (totalBytes < PARALLEL_FROM_BYTES) {
    for (const job of jobs) await readFile(job, send);
    return;
  }
  const parent: ReaderParent = { takePart: (packed, bytesRead) => send(unpack(packed), bytesRead) };
  const threadCount = Math.min(availableParallelism(), MAX_THREADS, jobs.length);
  const threads = Array.from({ length: threadCount }, () => startWorker<ReaderThread>("reader", parent));
  const queue = jobs.values();
  try {
    const lanes = Array.from({ length: FILES_UNDER_WAY / threadCount }, () => threads).flat();
    await Promise.all(
      lanes.map(async (thread) => {
        for (const job of queue) await thread.call.readFile(job);
      }),
    );
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}
