import { answerParent } from "@/lib/rpc";
import { keepCaughtUp } from "@/server/catch-up-watch";
import { watchForNotices } from "@/server/notice-watch";

let stop: (() => Promise<void>) | undefined;

// A thread of its own, so that its sums hold up no request, and no report holds up an alert.
const watcher = {
  /** `siteUrl` is where the messages' links lead. */
  start(siteUrl: string) {
    stop = watchForNotices(siteUrl);
    keepCaughtUp();
  },
  finish: async () => stop?.(),
};

export type WatcherThread = typeof watcher;

answerParent(watcher);
