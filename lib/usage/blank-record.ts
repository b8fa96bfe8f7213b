import type { LogRecord } from "./record";

/**
 * A record to fill in. It has its usual fields from the start, since V8 turns an object that gains many of them one by
 * one into a hash table, which makes every later step slower.
 */
export const blankRecord = (kind: LogRecord["kind"], id: string): LogRecord => ({
  kind,
  id,
  reader: undefined,
  source: undefined,
  time: undefined,
  request_id: undefined,
  model: undefined,
  conversation: undefined,
  previous_id: undefined,
  thread: undefined,
  project: undefined,
  user: undefined,
  branch: undefined,
  effort: undefined,
  skill: undefined,
  agent_type: undefined,
  tags: undefined,
  stop_reason: undefined,
  refusal_category: undefined,
  service_tier: undefined,
  inference_geo: undefined,
  speed: undefined,
  region: undefined,
  advisor_model: undefined,
  advisor_options: undefined,
  thinking: undefined,
  clear_thinking: undefined,
  usage: undefined,
  advice: undefined,
  tools: undefined,
  duration_ms: undefined,
});
