import { type MessagePort, parentPort, Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { LedgerError } from "./errors";
import { packageFile } from "./paths";

const OUT_OF_MEMORY =
  "This needs more memory than Node has. Start it with more, as in NODE_OPTIONS=--max-old-space-size=8192.";

/** SQLite's errors only imitate Error, and would arrive without their message. */
const cloneable = ({ message, cause, stack }: Error) => Object.assign(new Error(message, { cause }), { stack });

function connect<Remote extends object, Local extends object>(port: Worker | MessagePort, local: Local) {
  return createBirpc<Remote, Local>(local, {
    post: (message) => port.postMessage(message.e ? { ...message, e: cloneable(message.e) } : message),
    on: (listener) => void port.on("message", listener),
    timeout: -1,
  });
}

type WorkerName = "reader" | "writer" | "analyst" | "watcher";

interface RunningWorker<Remote extends object> {
  call: BirpcReturn<Remote, object>;
  stop(): Promise<unknown>;
}

/** Starts one of the bundles that the build makes from workers/. If it dies, calls to it fail rather than hang. */
export function startWorker<Remote extends object>(name: WorkerName, local: object = {}): RunningWorker<Remote> {
  const worker = new Worker(packageFile("dist", "workers", `${name}.js`));
  const call = connect<Remote, object>(worker, local);
  worker.on("error", (error: NodeJS.ErrnoException) => {
    const isOutOfMemory = error.code === "ERR_WORKER_OUT_OF_MEMORY";
    // There may be no call under way to tell of it.
    console.error(`The ${name} thread failed: ${error.message}`);
    call.$close(isOutOfMemory ? new LedgerError("too_large", OUT_OF_MEMORY) : error);
  });
  worker.on("exit", () => call.$close(new Error(`The ${name} thread has stopped.`)));
  return { call, stop: () => worker.terminate() };
}

/** A worker that starts at its first call, and again after it has died. */
export function keepWorker<Remote extends object>(name: WorkerName, local?: object) {
  let running: RunningWorker<Remote> | undefined;
  return {
    call() {
      if (!running || running.call.$closed) running = startWorker(name, local);
      return running.call;
    },
    stop: () => running?.stop(),
  };
}

/** The other end, inside a worker. */
export const answerParent = <Remote extends object>(local: object) =>
  connect<Remote, object>(parentPort as MessagePort, local);
