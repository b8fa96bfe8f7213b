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
  /** The canonical models of the responses that were set against it. */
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
  /** Accounts that began with the same responses, where no total shows what they had used by the time they parted. */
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
  // Those made after every run had ended come last, so that they take no room from those made during one.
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
    // An output that names no response, and to which none was found, has nothing that ties it to a fork of its session.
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

/** Sets a response that no output showed against the running total in whose time it fell. */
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
  // Where nothing shows which run made it, it still must not count twice, so it uses up what such runs have left.
  let unpaid = spent.tokens;
  for (const account of unplaced.filter(({ total }) => total.mainThread && total.totals.covers(spent.tokens))) {
    const rest = unpaid.beyond(account.left);
    if (rest.size < unpaid.size) charge(account, { ...spent, tokens: unpaid });
    unpaid = rest;
  }
}

/** A copied response is in the totals of every fork. Where none of those builds on another, each must give it up. */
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

/** Plain `json` output does not name its model. It is one whose growth holds the main thread, where only one can be. */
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

/** With no share, no earlier run and no transcript, all beyond the run's own usage may be another run's. */
function partsOf(
  { total, parent, left, added, responses, siblings }: Account,
  mainModel: string | undefined,
): Remainder["parts"] {
  if (siblings.size > 0) {
    // What a sibling has left too may be calls from before they parted.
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
