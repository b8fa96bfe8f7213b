// A resumed session's running total includes all that it spent before. Once that has been pruned, a tombstone keeps
// the amount, so that it does not come back as unattributed spend.

import { getOrCreate } from "@/lib/collections";
import type { Copy } from "@/lib/usage/copy";
import { keyOf } from "@/lib/usage/derive/links";
import type { Merged } from "@/lib/usage/derive/merged";
import type { LogRecord } from "@/lib/usage/record";
import { Balance } from "./balance";

/** Makes each tombstone an earlier running total of its session, where some record of that session is at hand. */
export function tombstonesAsRuns(records: Merged[]): Merged[] {
  const tombstones = records.filter(({ record }) => record.kind === "tombstone");
  if (tombstones.length === 0) return [];
  const names = records.flatMap(({ copies }) => copies.flatMap(({ record }) => record.conversation ?? []));
  const sessions = new Map(names.map((name) => [keyOf(name), name]));
  return tombstones.map((merged) => ({
    ...merged,
    record: { ...merged.record, kind: "run", conversation: sessions.get(merged.record.session_key as number) },
  }));
}

interface Pruned {
  merged: LogRecord;
  copies: Copy[];
  time: number | null;
}

const keysOfOutputs = ({ merged, copies }: Pruned) =>
  merged.run?.main_thread ? copies.map(({ record }) => keyOf(record.id)) : [];

/** Whether a record is the output of a run that some tombstone stands for. */
export function isPrunedRun(one: Pruned, tombstones: LogRecord[]): boolean {
  const [keys, totals] = [keysOfOutputs(one), new Balance(one.merged.run?.totals)];
  return tombstones.some(({ pruned_runs, run }) => {
    const last = new Balance(run?.totals);
    return keys.some((key) => pruned_runs?.includes(key) || (last.covers(totals) && totals.covers(last)));
  });
}

/** For each Claude Code session of some records: its latest total, or an earlier tombstone, plus the responses since. */
export function tombstonesFor(pruned: Pruned[], earlier: LogRecord[]): LogRecord[] {
  const bySession = new Map<number, Pruned[]>();
  const add = (key: number, one: Pruned) => getOrCreate(bySession, key, () => []).push(one);
  for (const merged of earlier) add(merged.session_key as number, { merged, copies: [], time: merged.time ?? null });
  for (const one of pruned.filter(({ merged }) => merged.source === "claude_code"))
    for (const name of new Set(one.copies.flatMap(({ record }) => record.conversation ?? []))) add(keyOf(name), one);

  return [...bySession].map(([session_key, own]) => {
    const sizeOfRun = ({ merged }: Pruned) => new Balance(merged.run?.totals).size;
    own.sort((a, b) => (a.time ?? 0) - (b.time ?? 0) || sizeOfRun(a) - sizeOfRun(b));
    const latest = own.findLastIndex(({ merged }) => merged.run);
    const { totals = [], count_began } = own[latest]?.merged.run ?? {};
    const since = own
      .slice(latest + 1)
      .flatMap(({ merged }) =>
        (merged.usage?.iterations ?? []).map((pass) => ({ ...pass, model: pass.model ?? merged.model })),
      );
    return {
      kind: "tombstone",
      id: `tombstone_${session_key}`,
      session_key,
      pruned_runs: [...new Set(own.flatMap((one) => one.merged.pruned_runs ?? keysOfOutputs(one)))].sort(
        (a, b) => a - b,
      ),
      time: own.at(-1)?.time ?? undefined,
      run: { totals: new Balance([...totals, ...since]).remainders(), count_began },
    };
  });
}
