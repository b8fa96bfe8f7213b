import * as z from "zod/mini";
import { LIMIT_OUTCOMES } from "@/lib/headroom";
import { EARLIEST_TIME, LATEST_TIME, LIMITS } from "@/lib/limits";
import { LOGGED_LABELS, type LoggedLabel } from "./dimensions";

/**
 * A loss is a sender's note of responses that it could not deliver, and a tombstone holds the last totals of a pruned
 * session. A tool result is a client's note of one tool that a request called, and merges into that request's response.
 * Stores keep a kind by its place in this list.
 */
export const RECORD_KINDS = ["response", "run", "compaction", "loss", "tombstone", "tool_result"] as const;

const label = z.string().check(z.minLength(1), z.maxLength(LIMITS.labelLength));
const maybeLabel = z.optional(label);
const count = z.int().check(z.gte(0), z.lte(LIMITS.summedTokens));
const maybeTime = z.optional(z.int().check(z.gte(EARLIEST_TIME), z.lte(LATEST_TIME)));
const flag = z.optional(z.literal(true));
const maybeTags = z.optional(
  z
    .record(z.string().check(z.minLength(1), z.maxLength(LIMITS.tagKeyLength)), label)
    .check(z.refine((tags) => Object.keys(tags).length <= LIMITS.tags)),
);
const listOf = <Item extends z.ZodMiniType>(item: Item) => z.array(item).check(z.maxLength(LIMITS.iterations));

const iterationSchema = z.object({
  type: label,
  model: maybeLabel,
  input: count,
  cache_read: count,
  write_5m: count,
  write_1h: count,
  output: count,
  searches: count,
});

const usageSchema = z.object({
  /** The log had `usage.iterations`; otherwise the one iteration is the top level. */
  itemised: flag,
  /** Logged together with a stop reason. */
  final: flag,
  /** The counts sum several passes, so the size of a prompt is unknown. */
  summed: flag,
  /** The counts are a framework's or a span's own, which cover the executor alone. */
  drops_advisor: flag,
  /** How many advisor calls such counts tell of, where they do. */
  advisor_calls: z.optional(z.int().check(z.gte(0), z.lte(LIMITS.iterations))),
  iterations: listOf(iterationSchema),
});

/** The two halves of an advisor call, either of which a log may lack. */
const adviceSchema = z.object({
  id: label,
  position: count,
  called: flag,
  called_at: maybeTime,
  returned: flag,
  returned_at: maybeTime,
  stop_reason: maybeLabel,
  error_code: maybeLabel,
  /** The N of a closing "[Advisor output truncated at max_tokens=N.]". */
  marker_cap: z.optional(count),
});

/** The advisor's options as a request set them. An absent one was not set. */
const optionsSchema = z.object({
  max_tokens: z.optional(count),
  max_uses: z.optional(count),
  caching: z.optional(z.enum(["5m", "1h"])),
});

/** What a `claude -p` result or a `cost-state` line says, as one iteration for each model. */
const runSchema = z.object({
  /** The running total, which may include earlier runs. */
  totals: listOf(iterationSchema),
  /** The part of it that this run added, where the log tells. */
  share: z.optional(listOf(iterationSchema)),
  /** The sum of this run's main thread. Only a result has it. */
  main_thread: z.optional(iterationSchema),
  /** The iterations of the last request, where the output shows no response to give them to. */
  last_request: z.optional(listOf(iterationSchema)),
  /** When the count began. A fork carries on its parent's count, under the same time. */
  count_began: maybeTime,
});

/** The ids of tool calls, which tie the requests of one conversation together. */
const toolCallsSchema = z.object({
  first_in_history: maybeLabel,
  last_in_history: maybeLabel,
  made: z.optional(listOf(label)),
});

const loggedLabels = Object.fromEntries(LOGGED_LABELS.map((name) => [name, maybeLabel])) as Record<
  LoggedLabel,
  typeof maybeLabel
>;

/**
 * What one log said of one response, run total or compaction: counts, ids, times and labels, and never text.
 * It is what the store keeps and what senders post, so a change here must still read the old shape.
 */
export const logRecordSchema = z.object({
  kind: z.enum(RECORD_KINDS),
  id: label,
  /** The READER_VERSION that read it. Absent means 1. */
  reader: z.optional(count),
  /** The ids under which reader 1 stored the same lines. */
  former_ids: z.optional(listOf(label)),
  /** How many equal copies came before it in its file. That matters only under an id that responses share. */
  repeat: z.optional(count),
  source: z.optional(z.enum(["claude_code", "managed_agents"])),
  time: maybeTime,
  request_id: maybeLabel,
  model: maybeLabel,
  conversation: maybeLabel,
  /** The message whose server-held thread the request continued. */
  previous_id: maybeLabel,
  tool_calls: z.optional(toolCallsSchema),
  /**
   * Each tool that it called, as the end of the call's id and the tool's name. Never a tool's input or result. As an
   * object's keys, the ids would give every record a shape of its own, which slows a whole import by a tenth.
   */
  tools: z.optional(listOf(z.tuple([label, label]))),
  /** From the request to the end of the response. */
  duration_ms: z.optional(z.int().check(z.gte(0), z.lte(LIMITS.requestMs))),
  /** An event of a thread's own loop, as against a client's side request, such as for a title. */
  in_loop: flag,
  /** All that reader 1 kept of tool calls: the first in the history, or else in the response. */
  first_tool_id: maybeLabel,
  /** A subagent's id; absent on the main thread. */
  thread: maybeLabel,
  ...loggedLabels,
  tags: maybeTags,
  /** Null is a logged null, which marks an unfinished response. */
  stop_reason: z.optional(z.nullable(label)),
  refusal_category: maybeLabel,
  service_tier: maybeLabel,
  inference_geo: maybeLabel,
  speed: maybeLabel,
  /** A cloud endpoint that costs more than the global one. Only the request shows it. */
  region: z.optional(z.enum(["regional", "government"])),
  /** Attempts were billed before this one, and whatever logged it could not see their usage. */
  unseen_attempts: flag,
  advisor_model: maybeLabel,
  advisor_options: z.optional(optionsSchema),
  thinking: flag,
  /** The `keep` of the request's clear_thinking edit. */
  clear_thinking: z.optional(z.enum(["all", "some"])),
  /** A Managed Agents thread that is itself an advisor call. */
  consultation: flag,
  /** The request was made to summarise its conversation. */
  compacts: flag,
  /** The ids of the tool calls by which it started subagents. */
  launches: z.optional(listOf(label)),
  /** The request came through a sender that obeys budgets, with a conversation's id or without. */
  enforced: z.optional(z.enum(["with_id", "without_id"])),
  /** What a limit did to its request. */
  limit: z.optional(z.enum(LIMIT_OUTCOMES)),
  /** The log has none of the ids by which another log's copy of this record could be recognised. */
  unmatchable: flag,
  /** For a loss: how many responses, made in the quarter hour of its time. */
  lost: z.optional(count),
  /** For a tombstone: the link key of its session, in place of the name. */
  session_key: z.optional(z.int()),
  /** For a tombstone: the link keys of the pruned runs whose output has no time by which to know them again. */
  pruned_runs: z.optional(z.array(z.int())),
  usage: z.optional(usageSchema),
  /** The cost that a client reported for the request. It can include an advisor that its tokens leave out. */
  reported_nanodollars: z.optional(z.int().check(z.gte(0), z.lte(LIMITS.reportedDollars * 1e9))),
  /** Which part of the prompt changed, by the API's own account. */
  cache_miss_reason: maybeLabel,
  advice: z.optional(listOf(adviceSchema)),
  fallbacks: z.optional(listOf(z.object({ from: label, to: maybeLabel, category: maybeLabel }))),
  run: z.optional(runSchema),
  /** For a run: the responses that its output showed. */
  run_responses: z.optional(z.array(label)),
  /** The defaults of the import that sent it. A store keeps them beside the copy, not in it. */
  given: z.optional(
    z.object({
      time: maybeTime,
      /** The time takes the place of those that earlier imports gave to equal records without an id. */
      corrects_time: flag,
      model: maybeLabel,
      conversation: maybeLabel,
      user: maybeLabel,
      tags: maybeTags,
    }),
  ),
});

export type LogRecord = z.infer<typeof logRecordSchema>;
export type Iteration = z.infer<typeof iterationSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type Advice = z.infer<typeof adviceSchema>;
export type AdvisorOptions = z.infer<typeof optionsSchema>;
export type Fallback = NonNullable<LogRecord["fallbacks"]>[number];
/** `token_user` is the person that the sender's token was made for, and comes after every other `user`. */
export type ImportDefaults = NonNullable<LogRecord["given"]> & { token_user?: string };
export type ToolCall = NonNullable<LogRecord["tools"]>[number];
export type Tags = Record<string, string>;
