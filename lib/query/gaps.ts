import { counted, dollars } from "@/lib/format";
import type { Total } from "./tally";

const GAPS = [
  {
    kind: "unpriced",
    field: "unpriced_responses",
    noun: "unpriced response",
    why: "a model has no price, so its cost is not in the total.",
  },
  {
    kind: "unmetered",
    field: "unmetered_calls",
    noun: "unmetered call",
    why: "the log shows a billed call but not its cost.",
  },
  {
    kind: "executor_only",
    field: "executor_only_responses",
    noun: "executor-only response",
    why: "sent by a way that drops the advisor's cost, such as plain spans. The recording proxy keeps it.",
  },
  {
    kind: "unfinished",
    field: "unfinished_responses",
    noun: "unfinished response",
    why: "logged before the end, so the output is understated.",
  },
  {
    kind: "undated",
    field: "undated_responses",
    noun: "undated response",
    why: "in the total, but in no period or chart.",
  },
] as const;

/** What a total lacks or cannot place, to stand beside it. */
export function gapsIn(total: Total) {
  const counts = GAPS.filter(({ field }) => total[field] > 0).map(({ kind, field, noun, why }) => ({
    kind,
    what: counted(total[field], noun),
    why,
  }));
  const repeated = {
    kind: "may_repeat",
    what: `${dollars(total.may_repeat_usd)} may count twice`,
    why: "a run's totals include earlier runs that its output does not name. Import its transcript to settle it.",
  } as const;
  const reported = {
    kind: "reported",
    what: `${dollars(total.reported_usd)} unattributed`,
    why: "Claude Code's events hold this cost, mostly the advisor's, without its tokens. It is in the total, but in the advisor's share only once the transcripts are imported.",
  } as const;
  return [
    ...counts,
    ...(Number(total.reported_usd) > 0 ? [reported] : []),
    ...(Number(total.may_repeat_usd) > 0 ? [repeated] : []),
  ];
}
