import { readFile } from "@/lib/ingest/read-file";
import { pack, type ReaderParent, type ReaderThread } from "@/lib/ingest/reader-pool";
import { answerParent } from "@/lib/rpc";

const thread: ReaderThread = {
  readFile: (job) => readFile(job, (part, bytesRead) => parent.takePart(pack(part), bytesRead)),
};
const parent = answerParent<ReaderParent>(thread);
