import { createLoader, createSerializer, parseAsNativeArrayOf, parseAsString as text } from "nuqs/server";

const texts = parseAsNativeArrayOf(text);

/** What stays the same from page to page. `period=all` asks for all the data where a page would open on the last days. */
const scopeParams = { data: text, from: text, to: text, period: text, tz: text, filter: texts };

/** All that a URL can hold. The values stay text, since the reports' own schemas check them. */
export const searchParams = {
  ...scopeParams,
  id: text,
  cursor: text,
  by: text,
  search: text,
  sort: text,
  order: text,
  stack: text,
  shell: text,
  outcome: text,
  error_code: text,
  cap: text,
  unmetered: text,
  caching: text,
  model: text,
  first_prompt: text,
  growth: text,
  gap_seconds: text,
  max_tokens: text,
  max_uses: text,
  per_conversation: text,
  executor: text,
  advisor: text,
  name: text,
  batch: text,
  recommendation: text,
  workload: text,
  step: text,
  mended: text,
  executor_cache: text,
  subagent_cache: text,
  alone: text,
  compact_at: text,
  vs_from: text,
  vs_to: text,
  vs_filter: texts,
};

export const loadParams = createLoader(searchParams);
export const withParams = createSerializer(searchParams);

export type Params = Awaited<ReturnType<typeof loadParams>>;
export type TextParam = Exclude<keyof Params, "filter" | "vs_filter">;

export const ZONE_COOKIE = "advisor_ledger_zone";
