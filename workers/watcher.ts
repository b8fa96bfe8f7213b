import { answerParent } from "@/lib/rpc";
import { watchBudgets } from "@/server/budget-watch";

// A thread of its own, so that the budgets' sums hold up no request, and no report holds up an alert.
const watcher = { finish: watchBudgets() };

export type WatcherThread = typeof watcher;

answerParent(watcher);
