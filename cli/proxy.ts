import type { Command } from "commander";
import { dataFolder } from "@/lib/paths";
import { keepWorker } from "@/lib/rpc";
import { asProxy, type OpenLocalStore } from "@/sdk/proxy/command";
import type { WriterParent, WriterThread } from "@/workers/writer";

/** SQLite blocks the thread that calls it, so the store is written from a worker and never from the requests' thread. */
const openLocalStore: OpenLocalStore = async (sender) => {
  const { receiptOf } = await import("@/sdk/destinations");
  const bodies = new Map<number, Uint8Array[]>();
  const parent: WriterParent = { nextChunk: async (bodyId) => bodies.get(bodyId)?.shift() ?? null };
  const writer = keepWorker<WriterThread>("writer", parent);
  let serial = 0;
  return {
    name: dataFolder(),
    spool: { destination: `${dataFolder()} ${sender}` },
    stop: writer.stop,
    askHeadroom: (question) => writer.call().headroom({ ...question }),
    async send(lines, signal) {
      const bodyId = ++serial;
      bodies.set(bodyId, [new TextEncoder().encode(lines)]);
      signal.addEventListener("abort", writer.stop);
      try {
        return receiptOf(await writer.call().importLogs(bodyId, { sender }, "application/x-ndjson"));
      } finally {
        signal.removeEventListener("abort", writer.stop);
        bodies.delete(bodyId);
      }
    },
  };
};

export function addProxy(program: Command) {
  asProxy(program.command("proxy"), openLocalStore);
}
