import { availableParallelism } from "node:os";
import { sumOf } from "@/lib/collections";
import { startWorker } from "@/lib/rpc";
import { type FileJob, readFile, type SendPart } from "./read-file";
import { type ReaderParent, type ReaderThread, unpack } from "./reader-thread";

/** Under this, starting threads costs more than they save. */
const PARALLEL_FROM_BYTES = 16 * 1024 * 1024;
/** More would only wait for the one thread that writes. */
const MAX_THREADS = 3;

export const bytesToRead = (jobs: FileJob[]) => sumOf(jobs, (job) => job.bytesToRead);

/** Stretches of about equal size. Neighbours stay together, so a session arrives with its subagents and is derived once. */
function sharesOf(jobs: FileJob[], count: number): FileJob[][] {
  const shares = Array.from({ length: count }, (): FileJob[] => []);
  const bytesEach = (bytesToRead(jobs) + 1) / count;
  let before = 0;
  for (const job of jobs) {
    shares[Math.floor(before / bytesEach)]?.push(job);
    before += job.bytesToRead;
  }
  return shares.filter((share) => share.length > 0);
}

export async function readFiles(jobs: FileJob[], send: SendPart) {
  if (bytesToRead(jobs) < PARALLEL_FROM_BYTES) {
    for (const job of jobs) await readFile(job, send);
    return;
  }
  // Parcels are taken one after another, which keeps a file's parts in order.
  let taking = Promise.resolve();
  const parent: ReaderParent = {
    take(parcel) {
      taking = taking.then(async () => {
        for (const packed of parcel) await send(unpack(packed), packed.bytesRead);
      });
      return taking;
    },
  };
  // One core is left for this thread, which writes.
  const threadCount = Math.min(Math.max(1, availableParallelism() - 1), MAX_THREADS);
  const readers = sharesOf(jobs, threadCount).map((share) => ({
    share,
    thread: startWorker<ReaderThread>("reader", parent),
  }));
  try {
    await Promise.all(readers.map(({ share, thread }) => thread.call.readFiles(share)));
  } finally {
    await Promise.all(readers.map(({ thread }) => thread.stop()));
    // Where a reader failed, nothing that it sent may still be written once the import has been closed.
    await Promise.allSettled([taking]);
  }
}
