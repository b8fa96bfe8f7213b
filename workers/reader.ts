import { type ReaderParent, type ReaderThread, readFor } from "@/lib/ingest/reader-thread";
import { answerParent } from "@/lib/rpc";

const thread: ReaderThread = { readFiles: (jobs) => readFor(parent, jobs) };
const parent = answerParent<ReaderParent>(thread);
