import { getOrCreate } from "@/lib/collections";
import { isEvent } from "@/lib/usage/copy";
import { apart } from "@/lib/usage/derive/identity";
import type { Merged } from "@/lib/usage/derive/merged";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import type { RepeatCause } from "@/lib/usage/row";
import { addTokens, copyTokens, noTokens, type Tokens } from "@/lib/usage/tokens";
import { type Addition, additionsOf, countsApart } from "./ancestry";
import { areEqual, Balance, holds, sizeOf } from "./balance";
import { placeTotals } from "./placing";
import { type RunningTotal, Sessions, type Spent, spentBy } from "./sessions";

/** What a run used beyond its responses. */
export interface Remainder {
  parts: { tokens: Iteration; mayRepeat?: RepeatCause }[];
  mainModel: string | undefined;
  /** The canonical models of the responses that were subtracted from the run's total. */
  responseModels: Set<string>;
}

export interface SettledRuns {
  remainders: Map<Merged, Remainder>;
  /** Responses that only a result's own iterations show. */
  lastRequests: Merged[];
  /** The responses that some run's totals include. */
  covered: Set<Merged>;
}

/** A side call, such as a title, can start a moment before the run's first response is logged. */
const START_SLACK_MS = 60_000;

/** Claude Code has Haiku write titles and explore, and seldom runs the main thread on it. */
const isSideModel = (model: string) => model.includes("haiku");

interface Account extends Addition {
  total: RunningTotal;
  left: Balance;
  responses: Spent[];
  /**
   * The accounts of forks that began with the same responses as this one, where no total shows what had been used by
   * the time they forked.
   */
  siblings: Set<Account>;
}

/** Outputs, transcripts, `cost-state` lines and events describe the same spend. This counts each token once. */
export function settleRuns(records: Merged[]): SettledRuns {
  const settled: SettledRuns = { remainders: new Map(), lastRequests: [], covered: new Set() };
  if (!records.some(({ record }) => record.kind === "run")) return settled;
  const sessions = new Sessions(records);
  placeTotals(sessions);
  const accounts = [...additionsOf(sessions)].map(
    ([total, addition]): Account => ({
      ...addition,
      total,
      // All that a tombstone counts has been pruned, so no response at hand is part of it.
      left: total.merged.record.session_key ? new Balance() : addition.added.copy(),
      responses: [],
      siblings: new Set(),
    }),
  );
  for (const account of accounts) for (const spent of account.total.responses) charge(account, spent);
  // The latest first, since a total that lacks some of a session's responses lacks the oldest.
  const unshown = sessions.responses.filter((spent) => !spent.owner).reverse();
  // Responses made after every run had ended are charged last, so that they do not use up the tokens of a total that
  // responses made during its run need.
  const isLate = ({ merged, sessions: holders }: Spent) =>
    !accounts.some(({ total }) => holders.has(total.session) && (merged.time ?? 0) <= (endOf(total) ?? 0));
  for (const spent of [...unshown.filter((one) => !isLate(one)), ...unshown.filter(isLate)])
    chargeUnshown(spent, accounts);
  chargeCopies(accounts);

  for (const account of accounts) {
    const mainModel = mainModelOf(account);
    date(account, sessions);
    restoreLongWrites(account, mainModel);
    const { mainThread } = account.total;
    // An output with no response, named or matched, cannot be tied to a fork of its session, so it may count twice.
    const cause = mainThread && account.responses.length === 0 ? "plain_output" : undefined;
    const lastRequest = lastRequestOf(account, mainModel);
    if (lastRequest) settled.lastRequests.push({ ...lastRequest, mayRepeat: cause });
    for (const { merged } of account.responses) settled.covered.add(merged);
    settled.remainders.set(account.total.merged, {
      parts: partsOf(account, mainModel).map((part) => ({ mayRepeat: cause, ...part })),
      mainModel,
      responseModels: new Set(account.responses.flatMap(({ tokens }) => [...tokens.byModel.keys()])),
    });
  }
  return settled;
}

function charge(account: Account, spent: Spent) {
  account.left.deduct(spent.tokens);
  account.responses.push(spent);
}

const endOf = (total: RunningTotal | undefined) => total?.last?.merged.time ?? undefined;

/** Subtracts a response that no output listed from the running total of the run during which it was made. */
function chargeUnshown(spent: Spent, accounts: Account[]) {
  const { time, record } = spent.merged;
  // Only the main thread keeps strictly within a run's first and last response.
  const isAside = Boolean(record.thread || record.compacts) || isEvent(record);
  const started = accounts.filter(({ total, parent }) => {
    const start = total.share ? total.responses[0]?.merged.time : endOf(parent);
    // A side call can precede its own run's first response, but not the end of the run before.
    const slack = isAside && total.share ? START_SLACK_MS : 0;
    const isTooEarly = total.mainThread && start && time && time < start - slack;
    return spent.sessions.has(total.session) && !isTooEarly;
  });
  const inTime = started.filter(({ total }) => (time ?? 0) <= (endOf(total) ?? 0));
  const unplaced = started.filter(({ total }) => !total.last);
  const hasRoom = ({ left }: Account) => left.covers(spent.tokens);
  const owner =
    inTime.find(hasRoom) ??
    unplaced.findLast(hasRoom) ??
    (isAside ? started.findLast(hasRoom) : undefined) ??
    inTime.find(({ total, left }) => total.countBegan && (time ?? 0) >= total.countBegan && left.size > 0);
  if (owner) return charge(owner, spent);
  // A response that fits no run must still not count twice, so it is subtracted, piece by piece, from what is left of
  // the totals whose place in the session is unknown.
  let unpaid = spent.tokens;
  for (const account of unplaced.filter(({ total }) => total.mainThread && total.totals.covers(spent.tokens))) {
    const rest = unpaid.beyond(account.left);
    if (rest.size < unpaid.size) charge(account, { ...spent, tokens: unpaid });
    unpaid = rest;
  }
}

/**
 * A response that forks copied is in the totals of each. Where no fork's total includes another's, the response is
 * subtracted from each of them, so that it counts once.
 */
function chargeCopies(accounts: Account[]) {
  const payersOf = new Map<Merged, Account[]>();
  const copied = accounts.flatMap((account) => account.responses.filter(({ sessions }) => sessions.size > 1));
  for (const account of accounts)
    for (const { merged } of account.responses) getOrCreate(payersOf, merged, () => []).push(account);
  for (const spent of copied) {
    const payers = payersOf.get(spent.merged) as Account[];
    const time = spent.merged.time ?? 0;
    for (const account of accounts) {
      const { total, parent, ancestors, left } = account;
      if (total.share || !spent.sessions.has(total.session) || time > (endOf(total) ?? time)) continue;
      const isSettled = ({ total: paid, ancestors: older }: Account) =>
        paid.session === total.session || ancestors.has(paid) || older.has(total) || countsApart(paid, total);
      const isInParent = total.mainThread && time <= (endOf(parent) ?? -1);
      if (isInParent || payers.some(isSettled) || !left.covers(spent.tokens)) continue;
      charge(account, spent);
      for (const payer of payers) if (!payer.siblings.has(account)) account.siblings.add(payer);
      payers.push(account);
    }
  }
}

/** Totals may not say which writes were for an hour, but the run's own usage does. */
function restoreLongWrites({ total, added, left }: Account, mainModel: string | undefined) {
  const grown = added.byModel.get(normalizeModelId(mainModel ?? ""));
  const missing = grown ? Math.min(grown.write_5m, (total.mainThread?.write_1h ?? 0) - grown.write_1h) : 0;
  if (missing > 0) left.add(new Balance([{ ...noTokens(), model: mainModel, write_5m: -missing, write_1h: missing }]));
}

/**
 * The model of a run's main thread. Plain `json` output does not name it, so it is the model whose added tokens are
 * enough to hold the main thread's usage. Undefined where several are equally likely.
 */
function mainModelOf({ total, added, responses }: Account): string | undefined {
  const { mainThread, merged, last } = total;
  const named = merged.record.model ?? (last ?? responses[0])?.merged.record.model;
  if (named || !mainThread || sizeOf(mainThread) === 0) return named;
  const advisors = (merged.record.run?.last_request ?? []).flatMap(({ type, model }) =>
    type === "advisor_message" && model ? normalizeModelId(model) : [],
  );
  let fitting = [...added.byModel].filter(([, tokens]) => holds(tokens, mainThread));
  const likelier: ((candidate: [string, Tokens]) => boolean)[] = [
    ([, tokens]) => areEqual(tokens, mainThread),
    ([id]) => !advisors.includes(id),
    ([id]) => !isSideModel(id),
  ];
  for (const isLikely of likelier) if (fitting.some(isLikely)) fitting = fitting.filter(isLikely);
  return fitting.length === 1 ? fitting[0]?.[1].model : undefined;
}

/** A running total has no time of its own, so it takes that of the last response before it. */
function date({ total, responses }: Account, sessions: Sessions) {
  const { merged } = total;
  if (merged.record.time) return;
  const latestOf = (all: Spent[]) =>
    all.reduce<Merged | undefined>(
      (latest, next) => ((next.merged.time ?? 0) > (latest?.time ?? 0) ? next.merged : latest),
      undefined,
    );
  const dated = latestOf(responses) ?? (merged.time ? undefined : latestOf(sessions.heldBy(total.session)));
  if (dated) Object.assign(merged, { time: dated.time, timeSource: dated.timeSource });
  else if (!merged.time && total.countBegan) Object.assign(merged, { time: total.countBegan, timeSource: "inferred" });
}

function lastRequestOf(account: Account, model: string | undefined): Merged | undefined {
  const { merged, responses } = account.total;
  const { run, run_responses: _, ...labels } = merged.record;
  if (!run?.last_request || responses.length > 0 || !model) return undefined;
  const usage = { itemised: true, final: true, iterations: run.last_request } as const;
  const record: LogRecord = { ...labels, kind: "response", id: apart(labels.id, "last request"), model, usage };
  const spent = spentBy({ ...merged, record });
  if (!account.left.covers(spent.tokens)) return undefined;
  charge(account, spent);
  return spent.merged;
}

/**
 * Splits a run's remainder into what is surely its own and what may repeat another run's. With no `share`, earlier
 * total or transcript to go by, everything beyond the main thread's usage is in doubt.
 */
function partsOf(
  { total, parent, left, added, responses, siblings }: Account,
  mainModel: string | undefined,
): Remainder["parts"] {
  if (siblings.size > 0) {
    // Tokens that a sibling fork also has left over may be the same calls, made before the two forked.
    const beyondSiblings = [...siblings].map((sibling) => left.beyond(sibling.left));
    return split(left, left.beyond(beyondSiblings.reduce((least, next) => (next.size < least.size ? next : least))));
  }
  const remainders = left.remainders();
  const { mainThread, share, countBegan } = total;
  const mainId = normalizeModelId(mainModel ?? "");
  const grown = added.byModel.get(mainId);
  const hasTranscript = responses.some(({ merged }) =>
    merged.copies.some(({ record }) => record.kind === "response" && !isEvent(record)),
  );
  const isSure = !mainThread || share || parent || countBegan || hasTranscript;
  // An earlier run would have left its own main thread in the totals.
  const advisors = responses.flatMap(({ tokens }) => [...tokens.byModel.keys()]);
  const hasOtherMainThread = remainders.some(
    ({ model = "" }) => !isSideModel(model) && ![mainId, ...advisors].includes(normalizeModelId(model)),
  );
  if (isSure || (grown && holds(mainThread, grown) && !hasOtherMainThread))
    return remainders.map((tokens) => ({ tokens }));

  const unshown = responses.reduce<Tokens>(
    (own, spent) => addTokens(own, spent.executorTokens, -1),
    copyTokens(mainThread),
  );
  return split(left, left.beyond(new Balance([{ ...unshown, model: mainModel }])));
}

const split = (left: Balance, doubtful: Balance): Remainder["parts"] => [
  ...left
    .beyond(doubtful)
    .remainders()
    .map((tokens) => ({ tokens })),
  ...doubtful.remainders().map((tokens) => ({ tokens, mayRepeat: "earlier_run" as const })),
];
