import { bodyOf, recordIn } from "@/lib/usage/record-body";
import { type FileJob, readFile } from "./read-file";
import type { FilePart } from "./types";

const COPIES_PER_PARCEL = 500;
/** Enough to go on reading for as long as the parent is in the store, and few enough to keep memory flat. */
const PARCELS_AHEAD = 24;

export interface ReaderThread {
  readFiles(jobs: FileJob[]): Promise<void>;
}

export interface ReaderParent {
  take(parcel: PackedPart[]): Promise<void>;
}

type PackedPart = ReturnType<typeof pack>;

/** Records cross as the lines that the store keeps, which is quicker than a structured clone. */
const pack = ({ copies, ...part }: FilePart, bytesRead: number) => ({
  part,
  bytesRead,
  bodies: copies.map(({ record }) => bodyOf(record)).join("\n"),
  lines: copies.map(({ line }) => line),
  entries: copies.map(({ entry }) => entry),
});

export function unpack({ part, bodies, lines, entries }: PackedPart): FilePart {
  const each = bodies.split("\n");
  const copies = lines.map((line, index) => {
    const body = each[index] as string;
    return { record: recordIn(body), body, line, entry: entries[index] };
  });
  return { ...part, copies };
}

/** Reads files one after another, and sends their parts in parcels without waiting for each to be stored. */
export async function readFor(parent: ReaderParent, jobs: FileJob[]) {
  const underWay: Promise<void>[] = [];
  let parcel: PackedPart[] = [];
  let size = 0;
  function post() {
    const taken = parent.take(parcel);
    // A failure is thrown when its turn comes, and must not count as unhandled until then.
    taken.catch(() => {});
    underWay.push(taken);
    parcel = [];
    size = 0;
  }
  for (const job of jobs) {
    await readFile(job, async (part, bytesRead) => {
      parcel.push(pack(part, bytesRead));
      size += part.copies.length + 1;
      if (size >= COPIES_PER_PARCEL) post();
      if (underWay.length > PARCELS_AHEAD) await underWay.shift();
    });
  }
  post();
  await Promise.all(underWay);
}
