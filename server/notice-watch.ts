import { openLedger } from "@/db/open";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { describeError } from "@/lib/errors";

const EVERY_MS = 5000;
const AFTER_FAILURE_MS = 120_000;

/** Polls, since other processes import too. Returns a function that stops it, once an alert under way is out. */
export function watchForNotices(siteUrl: string): () => Promise<void> {
  let checking = Promise.resolve();
  const schedule = (ms: number): NodeJS.Timeout =>
    setTimeout(() => {
      checking = check();
    }, ms);
  let hasSavedUrl = false;
  let timer = schedule(0);

  async function check() {
    try {
      const ledger = await openLedger();
      if (!hasSavedUrl) await ledger.settings.saveSiteUrl(siteUrl);
      hasSavedUrl = true;
      for (const error of await sendNotices(ledger)) console.error(`An alert was not sent: ${error}`);
      timer = schedule(EVERY_MS);
    } catch (error) {
      console.error(`Alerts could not be checked: ${describeError(error).message}`);
      timer = schedule(AFTER_FAILURE_MS);
    }
  }

  return async () => {
    await checking;
    clearTimeout(timer);
  };
}
