import { once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import * as z from "zod";
import { LedgerError } from "@/lib/errors";
import type { LimitOutcome } from "@/lib/headroom";
import { OUTCOME_NAMES } from "@/lib/headroom";
import { DEFAULT_PROXY_PORT } from "@/lib/ingest/connect/snippets";
import { defaultOptions } from "@/lib/ingest/options";
import { parseOptions, positiveUsd, serverUrl, shortName, wholeNumber } from "@/lib/options";
import type { Destination } from "@/sdk/destinations";
import { onExit } from "@/sdk/exit";

/** With the ten seconds that the last batch gets, this fits the thirty that Kubernetes gives a pod to stop. */
const GRACE_MS = 15_000;

const FIRST_WORD_MS = 2000;

const options = defaultOptions.pick({ tag: true, conversation: true }).extend({
  host: z.string().min(1),
  port: wholeNumber(0, 65_535),
  upstream: serverUrl
    .transform((text) => new URL(text))
    .refine((url) => url.href === url.origin + url.pathname, "It must have no user name, password or query."),
  server: serverUrl.optional(),
  file: z.string().min(1).optional(),
  sender: shortName.default(() => `proxy on ${hostname()}`),
  spool: z.string().min(1).optional(),
  maxSpoolMb: wholeNumber(1, 1_000_000).optional(),
  maxAdvisorCalls: wholeNumber(1, 1_000_000).optional(),
  maxConversationUsd: positiveUsd.optional(),
  enforce: z.boolean().optional(),
  json: z.boolean().optional(),
});

type Options = z.output<typeof options>;

interface NamedDestination extends Destination {
  name: string;
  stop?(): unknown;
}

/** Only the full package has a store of its own. */
export type OpenLocalStore = (sender: string) => Promise<NamedDestination>;

async function destinationOf(
  { server, file, sender }: Options,
  openLocalStore?: OpenLocalStore,
): Promise<NamedDestination> {
  const { toFile, toServer } = await import("../destinations");
  if (server && !file)
    return { name: server, ...toServer({ url: server, sender, token: process.env.ADVISOR_LEDGER_TOKEN }) };
  if (file && !server) {
    const destination = toFile(file);
    // A file that cannot be written is an error now, before any response depends on it.
    await destination.send("", new AbortController().signal);
    return { name: file, ...destination };
  }
  if (!file && openLocalStore) return openLocalStore(sender);
  throw new LedgerError("invalid_request", "Give either --server or --file.");
}

async function run(given: Options, openLocalStore?: OpenLocalStore) {
  // Loaded here, so that the other commands start without them.
  const [{ Recorder }, { Limits }, { startProxy }] = await Promise.all([
    import("../recorder"),
    import("../limits"),
    import("./server"),
  ]);
  if (given.enforce && given.file)
    throw new LedgerError("invalid_request", "--enforce needs a server, since a file has no budgets.");
  const destination = await destinationOf(given, openLocalStore);
  const recorder = new Recorder(destination, { spool: given.spool, maxSpoolMb: given.maxSpoolMb });
  onExit({ idle() {}, exit: () => recorder.saveAtExit() });
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  const settings = { ...given, tags: given.tag };
  const limits = Limits.of(settings, destination, recorder);
  // A ledger that is up is heard before the first request. One that is not holds nothing up for long.
  if (given.enforce) await Promise.race([limits?.refresh(), sleep(FIRST_WORD_MS, undefined, { ref: false })]);
  const { url, stop } = await startProxy(settings, recorder, limits);
  const greeting = `Set ANTHROPIC_BASE_URL=${url}\nIt forwards to ${given.upstream} and records to ${destination.name}`;
  process.stdout.write(`${given.json ? JSON.stringify({ url }) : greeting}\n`);
  await stopped;
  await stop(GRACE_MS);
  const [{ sent, queued, dropped }] = await Promise.all([recorder.close(), limits?.close()]);
  await destination.stop?.();
  process.stderr.write(
    `Responses recorded: ${sent}. ${queued > 0 ? `Kept for the next start: ${queued}. ` : ""}Dropped: ${dropped}.\n`,
  );
  for (const [outcome, requests] of Object.entries(limits?.counts ?? {}))
    if (requests > 0) process.stderr.write(`${OUTCOME_NAMES[outcome as LimitOutcome]}: ${requests}.\n`);
  if (dropped > 0) process.exitCode = 1;
}

/** Makes `command` the proxy, in the full package and in the light one. */
export function asProxy(command: Command, openLocalStore?: OpenLocalStore): Command {
  return command
    .description("Forward requests to the API, and record their usage. Point ANTHROPIC_BASE_URL at it.")
    .option("--host <address>", "The address to listen on.", "127.0.0.1")
    .option("--port <port>", "The port to listen on.", String(DEFAULT_PROXY_PORT))
    .option("--upstream <url>", "Where every request goes.", "https://api.anthropic.com")
    .option("--server <url>", "Record to this server. The token is ADVISOR_LEDGER_TOKEN.")
    .option("--file <path>", "Record to this file, to import later.")
    .option("--sender <name>", 'Its name among the imports. By default "proxy on" and the host name.')
    .option("--spool <folder>", "Where records wait until they are sent. By default your folder for state.")
    .option("--max-spool-mb <size>", "The most that the spool may hold. By default 256.")
    .option("--tag <key=value>", "A tag for every request. Repeatable.", (tag, tags: string[] = []) => [...tags, tag])
    .option("--conversation <name>", "The conversation, for requests that name none.")
    .option("--max-advisor-calls <count>", "Withdraw the advisor once a conversation has made so many calls.")
    .option("--max-conversation-usd <amount>", "Refuse a conversation's next request once it has cost so much.")
    .option("--enforce", "Obey the budgets that stop spend or withdraw the advisor.")
    .option("--json", "Print its address as JSON.")
    .action((flags) => run(parseOptions(options, flags), openLocalStore));
}
