import * as z from "zod/mini";
import { EARLIEST_TIME, LATEST_TIME, LIMITS } from "@/lib/limits";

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

/**
 * What one log said of one response, run total or compaction: counts, ids, times and labels, and never text.
 * It is what the store keeps and what senders post, so a change here must still read the old shape.
 */
export const logRecordSchema = z.object({
  kind: z.enum(["response", "run", "compaction"]),
  id: label,
  source: z.optional(z.enum(["claude_code", "managed_agents"])),
  time: maybeTime,
  request_id: maybeLabel,
  model: maybeLabel,
  conversation: maybeLabel,
  first_tool_id: maybeLabel,
  /** A subagent's id; absent on the main thread. */
  thread: maybeLabel,
  project: maybeLabel,
  branch: maybeLabel,
  tags: maybeTags,
  effort: maybeLabel,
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
  usage: z.optional(usageSchema),
  advice: z.optional(listOf(adviceSchema)),
  fallbacks: z.optional(listOf(z.object({ from: label, to: maybeLabel, category: maybeLabel }))),
  /** For a run: the responses that its output showed. */
  run_responses: z.optional(z.array(label)),
  /** The import's options, which count only where the logs say nothing. */
  given: z.optional(z.object({ time: maybeTime, model: maybeLabel, conversation: maybeLabel, tags: maybeTags })),
});

export type LogRecord = z.infer<typeof logRecordSchema>;
export type Iteration = z.infer<typeof iterationSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type Advice = z.infer<typeof adviceSchema>;
export type AdvisorOptions = z.infer<typeof optionsSchema>;
export type Fallback = NonNullable<LogRecord["fallbacks"]>[number];
export type ImportDefaults = NonNullable<LogRecord["given"]>;
export type Tags = Record<string, string>;
