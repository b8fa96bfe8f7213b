import { isEvent } from "@/lib/usage/copy";
import { apart } from "@/lib/usage/derive/identity";
import type { Merged } from "@/lib/usage/derive/merged";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { addTokens, copyTokens, type Tokens } from "@/lib/usage/tokens";
import { type Addition, additionsOf } from "./ancestry";
import { areEqual, Balance, holds, sizeOf } from "./balance";
import { placeTotals } from "./placing";
import { type RunningTotal, Sessions, type Spent, spentBy } from "./sessions";

/** What a run used beyond its responses. */
export interface Remainder {
  parts: { tokens: Iteration; mayRepeat: boolean }[];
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
}

/** Outputs, transcripts, `cost-state` lines and events describe the same spend. This counts each token once. */
export function settleRuns(records: Merged[]): SettledRuns {
  const settled: SettledRuns = { remainders: new Map(), lastRequests: [], covered: new Set() };
  if (!records.some(({ record }) => record.kind === "run")) return settled;
  const sessions = new Sessions(records);
  placeTotals(sessions);
  const accounts = [...additionsOf(sessions)].map(
    ([total, addition]): Account => ({ ...addition, total, left: addition.added.copy(), responses: [] }),
  );
  for (const account of accounts) for (const spent of account.total.responses) charge(account, spent);
  // The latest first, since a total that lacks some of a session's responses lacks the oldest.
  for (const spent of sessions.responses.toReversed()) if (!spent.owner) chargeUnshown(spent, accounts);

  for (const account of accounts) {
    const mainModel = mainModelOf(account);
    date(account, sessions);
    const lastRequest = lastRequestOf(account, mainModel);
    if (lastRequest) settled.lastRequests.push(lastRequest);
    for (const { merged } of account.responses) settled.covered.add(merged);
    settled.remainders.set(account.total.merged, {
      parts: partsOf(account, mainModel),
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
  const isAside = Boolean(record.thread) || isEvent(record);
  const started = accounts.filter(({ total, parent }) => {
    const start = total.share ? total.responses[0]?.merged.time : endOf(parent);
    const isTooEarly = total.mainThread && start && time && time < start - (isAside ? START_SLACK_MS : 0);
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
  for (const account of unplaced.filter(({ total }) => total.mainThread)) {
    const rest = new Balance(unpaid.copy().deduct(new Balance(account.left.remainders())).remainders());
    if (rest.size < unpaid.size) charge(account, { ...spent, tokens: unpaid });
    unpaid = rest;
  }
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
  { total, parent, left, added, responses }: Account,
  mainModel: string | undefined,
): Remainder["parts"] {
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
    return remainders.map((tokens) => ({ tokens, mayRepeat: false }));

  const unshown = responses.reduce<Tokens>(
    (own, spent) => addTokens(own, spent.executorTokens, -1),
    copyTokens(mainThread),
  );
  const own = new Balance(new Balance([{ ...unshown, model: mainModel }]).remainders());
  const doubtful = new Balance(left.copy().deduct(own).remainders());
  return [
    ...left
      .copy()
      .deduct(doubtful)
      .remainders()
      .map((tokens) => ({ tokens, mayRepeat: false })),
    ...doubtful.remainders().map((tokens) => ({ tokens, mayRepeat: true })),
  ];
}
