import { readFile } from "@/lib/ingest/read-file";
import type { ReaderParent, ReaderThread } from "@/lib/ingest/reader-pool";
import { answerParent } from "@/lib/rpc";

const thread: ReaderThread = {
  readFile: (job) => readFile(job, (part, bytesRead) => parent.takePart(JSON.stringify(part), bytesRead)),
};
const parent = answerParent<ReaderParent>(thread);
