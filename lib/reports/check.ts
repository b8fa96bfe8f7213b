import { attemptOf } from "@/lib/analysis/success/attempt";
import { type CheckedLogs, judgeCheck, SIDES, type Side } from "@/lib/analysis/success/gate";
import { Trial } from "@/lib/analysis/success/trial";
import { LedgerError } from "@/lib/errors";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { loadTotal } from "@/lib/query/spend";

/** Each side has a store of its own, since two runs of the same tasks may use the same ids. */
export type CheckedStores = Record<Side, { ledger: Ledger; unread: string[] }>;

const ALL_DATA: Query = { tz: "UTC", filter: [] };

async function loadLogs({ ledger, unread }: CheckedStores[Side]): Promise<CheckedLogs> {
  const logs = { total: await loadTotal(ledger, ALL_DATA), conversations: 0, unnamed: 0, unread };
  for await (const { known, records } of ledger.usage.scan(await selectionOf(ledger, ALL_DATA))) {
    if (records.every(({ rows }) => rows.length === 0)) continue;
    logs.conversations++;
    if (!known) logs.unnamed++;
  }
  return logs;
}

/** Takes from whichever side has the earlier task, so that the two arrive as one stream in order of task. */
async function loadTrial(stores: CheckedStores, name: string) {
  const trial = new Trial<Side>();
  const streams = await Promise.all(
    SIDES.map(async (side) => {
      const { ledger } = stores[side];
      const rest = ledger.usage.scanScores(await selectionOf(ledger, ALL_DATA), name)[Symbol.asyncIterator]();
      return { side, rest, next: await rest.next() };
    }),
  );
  const taskOf = ({ next }: (typeof streams)[number]) => next.value.score.task ?? "";
  for (let open = streams; ; ) {
    open = open.filter(({ next }) => !next.done);
    if (open.length === 0) return trial;
    const stream = open.reduce((a, b) => (taskOf(b) < taskOf(a) ? b : a));
    const { side, next } = stream;
    trial.add(side, side, attemptOf(next.value, stores[side].ledger.book), next.value.score);
    stream.next = await stream.rest.next();
  }
}

/** A gate must not pass on one measure while another, which it chose not to look at, has fallen. */
async function onlyName({ usage }: Ledger) {
  const names = (await usage.scoreNames(10)).map(({ name }) => name);
  if (names.length < 2) return names[0] ?? "";
  throw new LedgerError(
    "invalid_request",
    `The scores have several names. Choose one with --name: ${names.join(", ")}.`,
  );
}

export async function check(stores: CheckedStores, limit: string, scores?: { name?: string }) {
  const logs = { baseline: await loadLogs(stores.baseline), current: await loadLogs(stores.current) };
  const trial = scores && (await loadTrial(stores, scores.name ?? (await onlyName(stores.current.ledger))));
  return judgeCheck(logs, limit, trial);
}
