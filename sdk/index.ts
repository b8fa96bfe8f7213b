import { AsyncLocalStorage } from "node:async_hooks";
import { appendFile } from "node:fs/promises";
import { hostname } from "node:os";
import type { ClientOptions } from "@anthropic-ai/sdk";
import { Rejection, readLabel, readTags } from "@/lib/ingest/parts/fields";
import { readRequest } from "@/lib/ingest/parts/request";
import { postRecords, Refusal } from "@/lib/ingest/remote/post";
import { objectOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { recordLine } from "@/lib/usage/record-format";
import { Drops } from "./drops";
import { recordOf, streamObserver, watched } from "./observe";
import { Outbox, type OutboxSettings } from "./outbox";

export interface Labels {
  /** Without one, a conversation is named by its first tool call. */
  conversationId?: string;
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
  /** Responses held while they cannot be sent. By default 10,000. */
  maxQueue?: number;
  /** How long a batch waits for more. By default 1,000. */
  flushMs?: number;
  /** By default a process warning, at most once a minute and at close. */
  onDrop?(count: number, reason: string): void;
}

export interface Stats {
  sent: number;
  queued: number;
  dropped: number;
}

/** The SDK's middleware, spelt out so that it fits whichever copy or version of the SDK a project has. */
type Middleware = <Request extends { signal?: AbortSignal | null }>(
  request: Request,
  next: (request: Request) => Promise<Response>,
  context: { options?: { method: string; path: string; body?: unknown } },
) => Promise<Response>;

export type LedgerMiddleware = Middleware & {
  /** Labels the requests that `work` makes, however deep. Tags add to the outer ones. */
  with<Result>(labels: Labels, work: () => Result): Result;
  /** One try at sending what is queued. */
  flush(): Promise<Stats>;
  /** Sends what is left, for up to `timeoutMs` (by default 10,000), and stops. */
  close(timeoutMs?: number): Promise<Stats>;
  stats(): Stats;
};

const MESSAGES_PATH = /^\/v1\/messages(?:\?|$)/;

function destinationOf({
  file,
  url,
  token = process.env.ADVISOR_LEDGER_TOKEN,
  sender = hostname(),
}: LedgerOptions): OutboxSettings["send"] {
  // A batch opens a new line, so that a write that a crash tore cannot take the next record with it.
  if (file && !url) return (lines) => appendFile(file, `\n${lines}`);
  if (!url || file || !URL.canParse(url)) throw new TypeError("advisorLedger needs either a file or a server's url.");
  return async (lines, signal) => {
    const { rejected } = await postRecords({ url, token, sender }, lines, { retries: 0, signal });
    if (rejected[0]) throw new Refusal("upstream", rejected[0].reason);
  };
}

/** Middleware for `@anthropic-ai/sdk` that logs each response's usage, and none of its text. */
export function advisorLedger(options: LedgerOptions): LedgerMiddleware {
  const scope = new AsyncLocalStorage<Labels>();
  const reading = new Set<Promise<void>>();
  const openStreams = new Set<() => void>();
  const drops = new Drops(options.onDrop);
  const { drop } = drops;

  /** Only a Rejection's message is sure to quote nothing of the response. */
  function guarded<Result>(work: () => Result, lost = 1): Result | undefined {
    try {
      return work();
    } catch (error) {
      drop(lost, error instanceof Rejection ? error.message : "the response could not be read");
      return undefined;
    }
  }

  const { maxQueue = 10_000, flushMs = 1000 } = options;
  const outbox = new Outbox({
    send: destinationOf(options),
    isFinal: (error) => error instanceof Refusal,
    onDrop: drop,
    maxQueue,
    flushMs,
  });
  const stats = () => ({ sent: outbox.sent, queued: outbox.queued, dropped: drops.total });

  const middleware: Middleware = async (request, next, { options: call }) => {
    if (call?.method !== "post" || !MESSAGES_PATH.test(call.path)) return next(request);
    // Read first, since the caller may change its messages and tags while it waits.
    const time = Date.now();
    const facts = guarded(() => readRequest(objectOf(call.body)));
    // A label past a limit is reported, but costs only the labels.
    const { conversationId, tags } = scope.getStore() ?? options;
    const labels = guarded(
      () => ({ conversation: readLabel(conversationId, "conversationId"), tags: readTags(tags) }),
      0,
    );
    const response = await next(request);
    if (!facts || !response.ok || !response.body) return response;
    return (
      guarded(() => {
        const keep = (record: LogRecord | undefined) =>
          record && outbox.add(recordLine({ ...record, time, ...labels }));
        if (!response.headers.get("content-type")?.includes("event-stream")) {
          const read: Promise<void> = response
            .clone()
            .json()
            .then(
              (message) => void guarded(() => keep(recordOf(objectOf(message), facts))),
              () => drop(1, "the response broke off"),
            )
            .finally(() => reading.delete(read));
          reading.add(read);
          return response;
        }
        const observer = streamObserver(facts);
        const end = () => void (openStreams.delete(end) && guarded(() => keep(observer.end())));
        openStreams.add(end);
        request.signal?.addEventListener("abort", end, { once: true });
        return watched(response, observer.take, end);
      }) ?? response
    );
  };

  async function close(timeoutMs = 10_000) {
    process.off("beforeExit", closeAtExit);
    for (const end of openStreams) end();
    await Promise.all(reading);
    await outbox.close(timeoutMs);
    drops.warn();
    return stats();
  }
  const closeAtExit = () => void close();
  process.once("beforeExit", closeAtExit);

  return Object.assign(middleware satisfies NonNullable<ClientOptions["middleware"]>[number], {
    with<Result>(labels: Labels, work: () => Result) {
      const outer = scope.getStore() ?? options;
      return scope.run(
        { conversationId: labels.conversationId ?? outer.conversationId, tags: { ...outer.tags, ...labels.tags } },
        work,
      );
    },
    async flush() {
      await Promise.all(reading);
      await outbox.flush();
      return stats();
    },
    close,
    stats,
  });
}
