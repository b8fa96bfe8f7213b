// What a sum cannot know. Every total carries its gaps, and every verdict goes by them.

import { utcDay } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { counted, dayName, dollars, sentenceCase } from "@/lib/format";
import type { Selection } from "@/lib/query/selection";
import { dimensionOf } from "@/lib/usage/dimensions";
import { ASSUMED } from "@/lib/usage/pricing/assumptions";
import { namesAModel } from "@/lib/usage/pricing/model-id";
import type { Money } from "@/lib/usage/pricing/money";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { RepeatCause, RowKind } from "@/lib/usage/row";
import { countsAsResponse, isUnmetered, mayRepeatAnyLog } from "@/lib/usage/row";
import type { Entry } from "./entries";
import { entriesIn } from "./entries";
import type { Ledger } from "./ledger";
import { endOfToday } from "./ledger";
import type { TimeRange } from "./selection";
import { DATED, EVERYTHING, overlap, UNDATED } from "./selection";
import { tally } from "./tally";

export type GapKind =
  | "unpriced"
  | "unmetered"
  | "executor_only"
  | "unfinished"
  | "missing_subagents"
  | "lost"
  | "pruned"
  | "undated"
  | "future"
  | "reported"
  | "unattributed"
  | "may_repeat";

export interface Gap {
  kind: GapKind;
  what: string;
  why: string;
  count: number;
  /** The priced spend that it is about, where there is some. */
  cost?: Money;
  /** The most that it could add to the total. Null means any amount. */
  adds: Money | null;
  /** The part of that which is stored and priced, and only lacks its day, role or model. */
  stored?: Money;
  /** The most advisor calls that it could hide. */
  calls: number;
}

export interface Assessment {
  responses: number;
  /** How many of the responses have no time. */
  undatedResponses: number;
  gaps: Gap[];
}

export const mostAddedBy = (gaps: Gap[]) =>
  gaps.some(({ adds }) => adds === null) ? null : sumMoney(gaps, ({ adds }) => adds);

/** A row whose cost is not all in the total, for folds that go over rows and not over sums. */
export const hidesCost = (kind: RowKind, isPriced: boolean) =>
  (!isPriced && !kind.tokenless) ||
  Boolean(kind.lost || kind.opens?.missingSubagents) ||
  (!kind.covered && Boolean(isUnmetered(kind) || kind.opens?.unfinished || kind.opens?.dropsAdvisor));

/** What is missing has no role, model or agent of its own, so a filter on one of these cannot rule it out. */
const UNSEEN_DIMENSIONS = ["role", "model", "advisor_model", "agent"];
export const isUnseenDimension = (name: string) => UNSEEN_DIMENSIONS.includes(name);

/** A long weekend without logs passes. After that, the silent days could hold any spend. */
export const LONGEST_SILENCE_DAYS = 4;

const ANY_NUMBER = Number.POSITIVE_INFINITY;
const MOST_FOR_ONE = parseUsd(ASSUMED.mostForOneRequest);

const REPEAT_CAUSES: Record<RepeatCause, string> = {
  earlier_run: "a run's totals include earlier runs that its output does not name. Import its transcript to settle it.",
  plain_output:
    "a run's plain output does not name its responses, and a fork's transcript may hold them too. Import its own transcript to settle it.",
  no_shared_id:
    "some logs have no response id, so another log of the same requests would count them again. Send those requests one way only.",
  other_time:
    "records without an id were imported under two times. If one was a correction, import them again with --correct-time.",
};

/** Whether something of a role and model could be selected. What is undefined could be anything. */
type Matcher = (unseen: Record<string, string | null | undefined>) => boolean;

function matcher({ where }: Selection, book: PriceBook): Matcher {
  const wanted = new Map(
    where.map(({ dimension, values }) => [
      dimension,
      values.map((value) => (dimensionOf(dimension).isModel ? book.canonical(value) : value)),
    ]),
  );
  const admits = (dimension: string, value: string | null | undefined) =>
    value === undefined || (wanted.get(dimension)?.includes(value) ?? true);
  return (unseen) => Object.entries(unseen).every(([dimension, value]) => admits(dimension, value));
}

/** An id such as a profile's ARN could stand for any model. */
const modelOrAny = (logged: string | null, book: PriceBook) =>
  namesAModel(logged) ? book.canonical(logged) : undefined;
const setupOf = ({ by }: Entry) => ({ agent: by.agent, advisor_model: by.advisor_model });
/** A log that hides the advisor may not name it either. */
const openSetupOf = ({ by }: Entry) => ({ agent: by.agent, advisor_model: by.advisor_model ?? undefined });
const rowsIn = (entries: Entry[]) => sumOf(entries, ({ rows }) => rows);
const costOf = (entries: Entry[]) => sumMoney(entries, ({ cost }) => cost);
const uncovered = (entries: Entry[]) => rowsIn(entries.filter(({ kind }) => !kind.covered));

const counting = (kind: GapKind, count: number, noun: string, why: string, adds: Money | null, calls: number): Gap[] =>
  count > 0 ? [{ kind, count, what: counted(count, noun), why, adds, calls }] : [];
const priced = (kind: GapKind, cost: Money, what: string, why: string, stored: Money, calls: number): Gap[] =>
  cost > 0n ? [{ kind, count: 0, cost, what: `${dollars(usd(cost))} ${what}`, why, adds: stored, stored, calls }] : [];

/** Usage that was billed, and whose cost is in no total. */
function missingCostGaps(entries: Entry[], couldBe: Matcher, book: PriceBook): Gap[] {
  const unpriced = entries.filter((entry) =>
    entry.kind.opens?.parts.some(
      ([role, model, fast]) =>
        !book.ratesOf({ role, model, fast }, entry.time) &&
        couldBe(
          role === "unattributed" ? openSetupOf(entry) : { ...setupOf(entry), role, model: modelOrAny(model, book) },
        ),
    ),
  );
  const unmetered = entries.filter(
    (entry) =>
      isUnmetered(entry.kind) &&
      couldBe({ ...openSetupOf(entry), role: entry.kind.role, model: modelOrAny(entry.kind.model, book) }),
  );
  const executorOnly = entries.filter(
    (entry) => entry.kind.opens?.dropsAdvisor && couldBe({ ...openSetupOf(entry), role: "advisor" }),
  );
  const unfinished = entries.filter((entry) => entry.kind.opens?.unfinished && couldBe(openSetupOf(entry)));
  const subagents = sumOf(entries, ({ kind, rows }) =>
    couldBe({ agent: "subagent" }) ? rows * (kind.opens?.missingSubagents ?? 0) : 0,
  );
  return [
    ...counting(
      "unpriced",
      rowsIn(unpriced),
      "unpriced response",
      "a model has no price, so its cost is not in the total.",
      null,
      0,
    ),
    ...counting(
      "unmetered",
      rowsIn(unmetered),
      "unmetered call",
      "the log shows a billed call but not its cost.",
      BigInt(uncovered(unmetered)) * MOST_FOR_ONE,
      0,
    ),
    ...counting(
      "executor_only",
      rowsIn(executorOnly),
      "executor-only response",
      "sent by a way that drops the advisor's cost, such as plain spans. The recording proxy keeps it.",
      uncovered(executorOnly) > 0 ? null : 0n,
      ANY_NUMBER,
    ),
    ...counting(
      "unfinished",
      rowsIn(unfinished),
      "unfinished response",
      "logged before the end, so the output is understated.",
      BigInt(uncovered(unfinished)) * MOST_FOR_ONE,
      rowsIn(unfinished),
    ),
    ...counting(
      "missing_subagents",
      subagents,
      "missing subagent",
      "a session started them, but their transcripts were not imported. Import the session's whole folder.",
      null,
      ANY_NUMBER,
    ),
  ];
}

/** Spend that is priced, and that the log gives to no role. */
function unattributedGaps(entries: Entry[], couldBe: Matcher, book: PriceBook): Gap[] {
  const unattributed = entries.filter(({ kind }) => kind.role === "unattributed" && !kind.tokenless);
  const isOutside = (entry: Entry) =>
    !couldBe({ ...setupOf(entry), role: "unattributed", model: book.canonical(entry.kind.model) });
  // An event's tokens are all the executor's, so what its dollars hold beyond them is mostly an advisor's, of any model.
  const reported = unattributed.filter(
    (entry) => entry.kind.reported && (!isOutside(entry) || couldBe({ ...openSetupOf(entry), role: "advisor" })),
  );
  const remainders = unattributed.filter(
    (entry) => !entry.kind.reported && isOutside(entry) && couldBe({ model: modelOrAny(entry.kind.model, book) }),
  );
  const reportedOutside = costOf(reported.filter(isOutside));
  return [
    ...priced(
      "reported",
      costOf(reported),
      "unattributed",
      `Claude Code's events hold this cost, mostly the advisor's, without its tokens. ${reportedOutside > 0n ? "This filter leaves it out until" : "It is in the total, but in the advisor's share only once"} the transcripts are imported.`,
      reportedOutside,
      ANY_NUMBER,
    ),
    ...priced(
      "unattributed",
      costOf(remainders),
      "of running totals",
      "no logged response explains it, so this filter leaves it out, though it may belong here. Import the runs' transcripts.",
      costOf(remainders),
      0,
    ),
  ];
}

/** Spend that the total may hold twice. */
async function repeatGaps(entries: Entry[], { usage }: Ledger): Promise<Gap[]> {
  const repeats = entries.filter(({ kind, cost }) => cost && kind.mayRepeat);
  // Only a transcript or a run's full output gives a project.
  const hasTranscripts =
    repeats.some(({ kind }) => !mayRepeatAnyLog(kind)) && (await usage.values("project", { limit: 1 })).length > 0;
  const repeated = repeats.filter(({ kind }) => hasTranscripts || mayRepeatAnyLog(kind));
  const causes = [...new Set(repeated.map(({ kind }) => kind.mayRepeat as RepeatCause))].sort();
  const why = causes.map((cause, index) => (index ? sentenceCase(REPEAT_CAUSES[cause]) : REPEAT_CAUSES[cause]));
  return priced("may_repeat", costOf(repeated), "may count twice", why.join(" "), 0n, 0);
}

/** The responses and gaps of the selected period itself, whose `entries` are at hand. */
async function assessWithin(ledger: Ledger, selection: Selection, tz: string, entries: Entry[]): Promise<Assessment> {
  const { book } = ledger;
  const couldBe = matcher(selection, book);
  // Gaps are looked for without the filters that cannot rule them out.
  const unseen = selection.where.filter(({ dimension }) => isUnseenDimension(dimension));
  const where = selection.where.filter((one) => !unseen.includes(one));
  const by = unseen.map(({ dimension }) => dimension);
  const wide = unseen.length > 0 ? await entriesIn(ledger, { ...selection, where }, tz, { by }) : entries;

  const hasKindFilter = by.includes("role") || by.includes("model");
  const hasSelectedPart = (entry: Entry) =>
    hasKindFilter
      ? entry.kind.opens?.parts.some(([role, model]) =>
          couldBe({ ...setupOf(entry), role, model: book.canonical(model) }),
        )
      : couldBe(setupOf(entry));
  const responses = wide.filter((entry) => countsAsResponse(entry.kind) && hasSelectedPart(entry));
  return {
    responses: rowsIn(responses),
    undatedResponses: rowsIn(responses.filter(({ time }) => time === null)),
    gaps: [
      ...missingCostGaps(wide, couldBe, book),
      ...unattributedGaps(wide, couldBe, book),
      ...(await repeatGaps(entries, ledger)),
    ],
  };
}

/** Spend whose day is unknown or cannot be right. Where the period leaves it out, it may belong there all the same. */
async function strayGap(
  ledger: Ledger,
  selection: Selection,
  tz: string,
  kind: "undated" | "future",
  range: TimeRange,
): Promise<Gap[]> {
  const isInside = selection.ranges.some(([start, end]) => start <= range[0] && end >= range[1]);
  // The rest of this month lies after today, and yet is in the month's total already.
  const rest: TimeRange = [
    kind === "future" && !isInside ? Math.max(range[0], selection.ranges.at(-1)?.[1] ?? 0) : range[0],
    range[1],
  ];
  const own = { ...selection, ranges: [rest], isAllTime: false };
  const entries = await entriesIn(ledger, own, tz);
  const { responses, gaps } = await assessWithin(ledger, own, tz, entries);
  const { cost, calls } = tally(entries);
  const more = mostAddedBy(gaps);
  if (responses === 0 && !cost && more === 0n) return [];
  const count = Math.max(1, responses);
  const what =
    kind === "undated" ? counted(count, "undated response") : `${counted(count, "response")} dated after today`;
  if (isInside) {
    const why =
      kind === "undated"
        ? "in the total, but in no period or chart."
        : "in the total, but past the end of every chart. Check the sender's clock.";
    return [{ kind, count, what, why, adds: 0n, calls: 0 }];
  }
  const stored = (cost ?? 0n) + sumMoney(gaps, (gap) => gap.stored ?? null);
  const amount =
    more === null ? (stored ? `at least ${dollars(usd(stored))}` : "an unknown amount") : dollars(usd(stored));
  const remedy = kind === "undated" ? "Import it again with a time." : "Check the sender's clock.";
  const why = `${amount} ${kind === "undated" ? "is in no period" : "counts on days that have not come"}, and may belong to this one. ${remedy}`;
  return [
    {
      kind,
      count,
      what,
      why,
      cost: cost ?? undefined,
      stored,
      adds: more === null ? null : (cost ?? 0n) + more,
      calls: calls + sumOf(gaps, (gap) => gap.calls),
    },
  ];
}

/** Counts the responses of a selection whose `entries` are at hand, and finds its gaps. */
export async function assess(ledger: Ledger, selection: Selection, tz: string, entries: Entry[]): Promise<Assessment> {
  const { usage } = ledger;
  const future: TimeRange = [endOfToday(tz), DATED[1]];
  // One look at the sums of all labels shows whether anything is undated, dated ahead or lost, which is rare.
  const ranges = [UNDATED, ...overlap(selection.ranges, [[DATED[0], future[0]]]), future];
  const [within, anywhere, keptFrom] = await Promise.all([
    assessWithin(ledger, selection, tz, entries),
    usage.sum({ ...EVERYTHING, ranges, isAllTime: false }, []),
    usage.keptFrom(),
  ]);
  const { gaps } = within;
  const isPast = (range: number) => range > 0 && range < ranges.length - 1;

  // A sender knows only how many responses it lost and when, so a loss can touch a total under any filter.
  const lost = sumOf(anywhere, ({ kind, rows, range }) => (isPast(range) ? (kind.lost ?? 0) * rows : 0));
  if (lost > 0) {
    const why = "a proxy or middleware could not deliver them, so their cost is in no total.";
    gaps.push({
      kind: "lost",
      count: lost,
      what: counted(lost, "lost response"),
      why,
      adds: BigInt(lost) * MOST_FOR_ONE,
      calls: lost,
    });
  }
  const start = selection.ranges.find(([time]) => time > 0)?.[0] ?? DATED[1];
  const isAllKept = start === DATED[0] && selection.ranges.at(-1)?.[1] === DATED[1];
  if (keptFrom && start < keptFrom && !isAllKept) {
    const what = `pruned days before ${dayName(utcDay(keptFrom), true)}`;
    gaps.push({
      kind: "pruned",
      count: 0,
      what,
      why: "their usage has been deleted, and is not in the total.",
      adds: null,
      calls: ANY_NUMBER,
    });
  }
  if (anywhere.some(({ range }) => range === 0))
    gaps.push(...(await strayGap(ledger, selection, tz, "undated", UNDATED)));
  if (anywhere.some(({ range }) => range === ranges.length - 1))
    gaps.push(...(await strayGap(ledger, selection, tz, "future", future)));
  return within;
}
