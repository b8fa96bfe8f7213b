import type { SizeStep } from "@/lib/usage/row";
import { ASSUMED } from "./assumptions";

export const PRICES_CHECKED_ON = "2026-12-31";

const PRICING_PAGE = "platform.claude.com/docs, pricing";
const RESELLERS = `${PRICING_PAGE}; fast mode from resellers' pages`;
const NOT_RECHECKED = `${PRICING_PAGE}; not rechecked`;

/** USD per million tokens, from a UTC day on. */
export interface Price {
  from?: string;
  input: string;
  cacheRead: string;
  output: string;
  /** Where a 5-minute cache write is not the usual multiple of input. */
  write5m?: string;
}

export interface ListedModel {
  /** The family and version, such as "opus-4-8". */
  names: string[];
  version: number;
  /** Oldest first. */
  prices: Price[];
  minCachedPrompt: number;
  source: string;
  /** The model's line among valid pairs, 1 being the strongest. Absent where no source covers it. */
  pairLine?: number;
  neverAdvises?: true;
  fastFactor?: string;
  longPrompt?: { over: SizeStep; before?: string; promptFactor: string; outputFactor: string };
}

function model(
  names: string[],
  [input, cacheRead, output]: [string, string, string],
  minCachedPrompt: number,
  rest: Partial<ListedModel> = {},
): ListedModel {
  const version = Number(names[0]?.match(/\d+/g)?.join("."));
  return { names, version, prices: [{ input, cacheRead, output }], minCachedPrompt, source: PRICING_PAGE, ...rest };
}

const over200k = (before: string) => ({ over: 200_000, before, promptFactor: "2", outputFactor: "1.5" }) as const;

// biome-ignore format: one model a row. The rates are input, cache read and output; then the smallest cached prompt.
export const LISTED_MODELS: ListedModel[] = [
  model(["fable-5-2", "mythos-5-2"], ["8", "0.20", "40"], 512, { pairLine: 1, fastFactor: "2" }),
  model(["fable-5-1", "mythos-5-1"], ["10", "0.25", "50"], 512, { pairLine: 2 }),
  model(["fable-5", "mythos-5"], ["10", "1", "50"], 512, { pairLine: 3 }),
  model(["opus-5-6"], ["4", "0.20", "20"], ASSUMED.minCachedPrompt, { fastFactor: "2", source: RESELLERS }),
  model(["opus-5-5"], ["4", "0.20", "20"], 512, { pairLine: 3, fastFactor: "2" }),
  model(["opus-5"], ["5", "0.50", "25"], 512, { pairLine: 3, fastFactor: "2" }),
  model(["opus-4-8"], ["5", "0.50", "25"], 1024, { pairLine: 5, fastFactor: "2" }),
  model(["opus-4-7"], ["5", "0.50", "25"], 2048, { pairLine: 5, fastFactor: "6" }),
  model(["opus-4-6"], ["5", "0.50", "25"], 4096, { pairLine: 7, fastFactor: "6", longPrompt: over200k("2026-03-13") }),
  model(["opus-4-5"], ["5", "0.50", "25"], 4096),
  model(["opus-4-1", "opus-4"], ["15", "1.50", "75"], 1024),
  model(["3-opus"], ["15", "1.50", "75"], 1024, { source: NOT_RECHECKED }),
  model(["sonnet-5-6"], ["2", "0.10", "10"], ASSUMED.minCachedPrompt),
  model(["sonnet-5-5"], ["2", "0.10", "10"], 512, { pairLine: 4, prices: [
    { input: "2", cacheRead: "0.20", output: "10" },
    { from: "2026-10-07", input: "2", cacheRead: "0.10", output: "10" },
  ] }),
  model(["sonnet-5"], ["2", "0.20", "10"], 1024, { pairLine: 6 }),
  model(["sonnet-4-6"], ["3", "0.30", "15"], 1024, { pairLine: 8, longPrompt: over200k("2026-03-13") }),
  model(["sonnet-4-5"], ["3", "0.30", "15"], 1024, { longPrompt: over200k("2026-05-01") }),
  model(["sonnet-4"], ["3", "0.30", "15"], 1024, { longPrompt: over200k("2026-05-01") }),
  model(["3-7-sonnet", "3-5-sonnet"], ["3", "0.30", "15"], 1024, { source: NOT_RECHECKED }),
  model(["haiku-5-5"], ["0.10", "0.01", "0.50"], 512, { pairLine: 6, longPrompt: { over: 100_000, promptFactor: "5", outputFactor: "5" } }),
  model(["haiku-4-5"], ["1", "0.10", "5"], 4096, { pairLine: 8, neverAdvises: true }),
  model(["3-5-haiku"], ["0.80", "0.08", "4"], 2048, { source: NOT_RECHECKED }),
  model(["3-haiku"], ["0.25", "0.03", "1.25"], 2048, { source: NOT_RECHECKED, prices: [
    { input: "0.25", cacheRead: "0.03", output: "1.25", write5m: "0.30" },
  ] }),
  model(["mythos-preview"], ["25", ASSUMED.mythosPreviewCacheRead, "125"], 2048, { version: 5 }),
];

export const LISTED_BY_ID = new Map<string, ListedModel>(
  LISTED_MODELS.flatMap((listed) => listed.names.map((name) => [`claude-${name}`, listed] as const)),
);

export const FACTORS = {
  write5m: "1.25",
  write1h: "2",
  batch: "0.5",
  usOnly: "1.1",
  regional: "1.1",
  government: "1.2",
} as const;
export const REGIONAL_FROM_VERSION = 4.5;
/** From this UTC day on, fast mode costs the same whatever the prompt's size. */
export const FAST_MODE_FLAT_FROM = "2026-02-21";
export const USD_PER_SEARCH = "0.01";

/** Which attempts that were declined before any output are billed, from a UTC day on. Before these, all were. */
export const DECLINED_BILLING = [
  { from: "2026-06-02", billedCategories: [] as string[] },
  { from: "2026-09-24", billedCategories: ["bio", "frontier_llm", "reasoning_extraction"] },
];
