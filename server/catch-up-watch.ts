import { openLedger } from "@/db/open";
import { describeError } from "@/lib/errors";

const EVERY_MS = 1000;
const AFTER_FAILURE_MS = 15_000;
/** Deriving a large conversation rests this many times as long as it took, so that it never takes most of a core. */
const REST_PER_RUN = 3;

/** Does what falls due while the server runs: retention, jobs that broke off, and large conversations that have grown. */
export function keepCaughtUp() {
  let lastError = "";
  async function check() {
    const start = performance.now();
    let pause = AFTER_FAILURE_MS;
    try {
      await (await openLedger()).usage.catchUp();
      pause = Math.min(AFTER_FAILURE_MS, Math.max(EVERY_MS, REST_PER_RUN * (performance.now() - start)));
      lastError = "";
    } catch (error) {
      const { message } = describeError(error);
      if (message !== lastError) console.error(message);
      lastError = message;
    }
    setTimeout(check, pause).unref();
  }
  setTimeout(check, EVERY_MS).unref();
}
