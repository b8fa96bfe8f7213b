import { AsyncLocalStorage } from "node:async_hooks";
import { hostname } from "node:os";
import type { ClientOptions } from "@anthropic-ai/sdk";
import { objectOf } from "@/lib/json";
import { type Attempt, hidesAttempts, watchAttempts } from "./attempts";
import { toFile, toServer } from "./destinations";
import { endpointOf } from "./endpoint";
import { onExit } from "./exit";
import { bindIteration } from "./late-work";
import { type Edit, Limits, withBeta } from "./limits";
import { type Exchange, isEventStream, Recorder } from "./recorder";
import { ScoreOutbox, scoresFileOf } from "./scores";
import { watched } from "./watched";

export interface Labels {
  /** Without one, a conversation is named by its first tool call. */
  conversationId?: string;
  /** The person that it is for. By default the token's. */
  user?: string;
  tags?: Record<string, string>;
}

export interface LedgerOptions extends Labels {
  /** A JSON Lines file to append to. Give this or `url`. */
  file?: string;
  /** The server's address. */
  url?: string;
  /** A token with the ingest scope. By default ADVISOR_LEDGER_TOKEN. */
  token?: string;
  /** Names this sender's imports. By default the host name. */
  sender?: string;
  /** The folder in which records wait until they are sent, or false for none. By default the user's folder for state. */
  spool?: string | false;
  /** The most that the spool may hold. By default 256. */
  maxSpoolMb?: number;
  /** Responses held in memory while the spool is full or absent. By default 10,000. */
  maxQueue?: number;
  /** How long a batch waits for more. By default 1,000. */
  flushMs?: number;
  /** Withdraws the advisor once a conversation has made so many calls. */
  maxAdvisorCalls?: number;
  /** Refuses a conversation's next request with a 402, once it has cost so many dollars here at list prices. */
  maxConversationUsd?: number | string;
  /** Obeys the server's budgets that stop spend or withdraw the advisor. */
  enforce?: boolean;
  /** By default a process warning, at most once a minute and at close. */
  onDrop?(count: number, reason: string): void;
}

/** How a conversation went: passed or not, or a score from 0 to 1. */
export type Score = ({ passed: boolean; score?: undefined } | { score: number; passed?: undefined }) & {
  /** By default that of the surrounding `with`, or else of the options. */
  conversationId?: string;
  /** What was measured, such as "tests passed". By default "success". */
  name?: string;
  /** What was attempted, so that setups are compared on the same tasks. Only a digest of it is sent. */
  task?: string;
};

export interface Stats {
  sent: number;
  queued: number;
  dropped: number;
  /** Where a limit is set: how many requests met one in each way. */
  limits?: Record<"stopped" | "withdrawn" | "not_held" | "untied" | "unpriced", number>;
}

/** The SDK's middleware, spelt out so that it fits whichever copy or version of the SDK a project has. */
type Middleware = <Request extends { url: string; signal?: AbortSignal | null; headers: Headers; body?: unknown }>(
  request: Request,
  next: (request: Request) => Promise<Response>,
  context: { options?: { method: string; path: string; body?: unknown }; parse?(response: Response): Promise<unknown> },
) => Promise<Response>;

export type LedgerMiddleware = Middleware & {
  /** Labels the requests that `work` makes, however deep, and those of a tool runner that it returns. Tags add to the outer ones. */
  with<Result>(labels: Labels, work: () => Result): Result;
  /** Queues a score. It replaces an earlier one of the same conversation and name. */
  score(score: Score): void;
  /** One try at sending what is queued, and at hearing the budgets. */
  flush(): Promise<Stats>;
  /** Sends what is left, for up to `timeoutMs` (by default 10,000), and stops. The rest stays in the spool. */
  close(timeoutMs?: number): Promise<Stats>;
  stats(): Stats;
};

const CLOSE_MS = 10_000;

const ORDER_WARNING =
  "Advisor Ledger: another middleware fell back to a second model and hid the first attempt, so such responses count " +
  "as unmetered. List the ledger last, as in middleware: [fallback, ledger].";

function destinationOf(options: LedgerOptions, route: "imports" | "scores") {
  const { file, url, token = process.env.ADVISOR_LEDGER_TOKEN, sender = hostname() } = options;
  if (file && !url) return toFile(route === "scores" ? scoresFileOf(file) : file);
  if (url && !file) return toServer({ url, token, sender, route });
  throw new TypeError("advisorLedger needs either a file or a server's url.");
}

function withEdit<Request extends { headers: Headers }>(request: Request, { body, beta }: Edit): Request {
  const headers = new Headers(request.headers);
  headers.delete("content-length");
  if (beta) headers.set("anthropic-beta", withBeta(headers.get("anthropic-beta"), beta));
  return { ...request, headers, body };
}

/** Middleware for `@anthropic-ai/sdk` that logs each response's usage, and none of its text. */
export function advisorLedger(options: LedgerOptions): LedgerMiddleware {
  const destination = destinationOf(options, "imports");
  const recorder = new Recorder(destination, options);
  const limits = Limits.of({ ...options, sender: options.sender ?? hostname() }, destination, recorder);
  const scores = new ScoreOutbox(destinationOf(options, "scores"), recorder.dropOther, options);
  const scope = new AsyncLocalStorage<Labels>();
  const reading = new Set<Promise<void>>();
  let hasWarnedOfOrder = false;
  /** At first, that is whatever an earlier process left in the spool. */
  let hasNews = true;

  function takeUnseen(exchange: Exchange, { response, message }: Attempt) {
    if (!hasWarnedOfOrder) process.emitWarning(ORDER_WARNING);
    hasWarnedOfOrder = true;
    recorder.takeMessage(exchange, response, message, { unseen_attempts: true });
  }

  /** Reads a copy, so that a response counts even where the caller never reads its body. */
  async function readWhole(exchange: Exchange, response: Response, recordedIds: Set<unknown>) {
    try {
      const message = objectOf(await response.clone().json());
      if (recordedIds.has(message.id)) return;
      if (hidesAttempts(message)) takeUnseen(exchange, { response, message });
      else recorder.takeMessage(exchange, response, message);
    } catch {
      recorder.drop(1, "the response broke off");
    }
  }

  const middleware: Middleware = async (request, next, context) => {
    const call = context.options;
    const endpoint = call && endpointOf(call.method, call.path);
    if (!endpoint) return next(request);
    hasNews = true;
    exitHooks.add();
    // Read first, since the caller may change its messages and tags while it waits.
    const exchange = recorder.begin(endpoint, request.url, scope.getStore() ?? options);
    const isLimited = limits && endpoint === "messages" && typeof request.body === "string";
    if (!isLimited) recorder.takeRequest(exchange, call.body);
    const { refusal, edit } = isLimited ? limits.decide(exchange, request.body as string) : {};
    if (refusal) return new Response(refusal.body, refusal);
    const attempts = watchAttempts(context);
    // A declined attempt is billed even where the next one fails.
    const response = await next(edit ? withEdit(request, edit) : request).finally(() => {
      if (request.signal?.aborted) exchange.onAbandoned?.();
      for (const attempt of attempts.values()) recorder.takeMessage(exchange, attempt.response, attempt.message);
    });
    if (!response.ok || !response.body || response.bodyUsed || response.body.locked) return response;
    if (endpoint === "messages" && !isEventStream(response)) {
      const read = readWhole(exchange, response, new Set(attempts.keys())).finally(() => reading.delete(read));
      reading.add(read);
      // The next request is judged by this one's cost.
      if (limits) await read;
      return response;
    }
    const observer = recorder.responseObserver(exchange, response);
    request.signal?.addEventListener("abort", observer.end, { once: true });
    return watched(response, observer);
  };

  function stats(): Stats {
    const { sent, queued, dropped } = recorder.stats();
    return {
      sent: sent + scores.sent,
      queued: queued + scores.queued,
      dropped,
      ...(limits && { limits: { ...limits.counts } }),
    };
  }

  async function close(timeoutMs = CLOSE_MS) {
    await Promise.all(reading);
    await Promise.all([recorder.close(timeoutMs), scores.close(timeoutMs), limits?.close(timeoutMs)]);
    // Closing again reports the scores that were dropped after the recorder had closed.
    await recorder.close(0);
    exitHooks.remove();
    return stats();
  }
  const exitHooks = onExit({
    // Sending gives the process more to do, after which it is idle again, so this happens once for all that is new.
    idle() {
      if (hasNews)
        void Promise.all([recorder.sendBeforeExit(CLOSE_MS), scores.sendAll(CLOSE_MS, true), limits?.tell()]);
      hasNews = false;
    },
    exit() {
      if (reading.size > 0) recorder.drop(reading.size, "the process ended while a response was being read");
      recorder.saveAtExit();
      scores.saveAtExit();
    },
  });

  return Object.assign(middleware satisfies NonNullable<ClientOptions["middleware"]>[number], {
    with<Result>(labels: Labels, work: () => Result) {
      const outer = scope.getStore() ?? options;
      const inner = {
        conversationId: labels.conversationId ?? outer.conversationId,
        user: labels.user ?? outer.user,
        tags: { ...outer.tags, ...labels.tags },
      };
      const result = scope.run(inner, work);
      bindIteration(result, (step) => scope.run(inner, step));
      return result;
    },
    score(score: Score) {
      hasNews = true;
      scores.take({ ...score, conversation_id: score?.conversationId ?? (scope.getStore() ?? options).conversationId });
    },
    async flush() {
      await Promise.all(reading);
      await Promise.all([recorder.flush(), scores.flush(), limits?.refresh()]);
      return stats();
    },
    close,
    stats,
  });
}
