import type { AdvisorOptions } from "@/lib/usage/record";

type Range = readonly [number, number];

/** How one made-up team uses Claude. */
export interface Habits {
  name: string;
  /** The team's logs are Claude Code transcripts, with its name as their project. */
  usesClaudeCode?: true;
  executor: string;
  advisor?: string;
  options: AdvisorOptions;
  efforts?: string[];
  conversationsADay: number;
  responses: Range;
  /** The chance that a response consults. */
  consults: number;
  firstPrompt: Range;
  growth: Range;
  gapSeconds: Range;
  /** Uncapped, with thinking. */
  advice: Range;
  failures?: Record<string, number>;
  /** The executor's prompt is cached for five minutes, unless it is never cached or starts differently each time. */
  executorCache?: "off" | "broken";
  /** The chance of a pause that outlasts the executor's cache. */
  pauses?: number;
  /** Each conversation is tagged with one of so many customers. */
  customers?: number;
  /** The tools that it reads with and writes with. It writes only once it has had advice, unless it `writesFirst`. */
  tools?: { reads: string[]; writes: string[] };
  writesFirst?: true;
  /** A tool whose results have so many tokens beyond the usual growth. */
  bloat?: { tool: string; tokens: Range };
  compactsAt?: number;
  skills?: string[];
  /** The team's work starts at 02:00 UTC, on every day of the week. */
  isNightly?: true;
  /** One conversation that went on and on, so many days before the end. */
  runaway?: { daysAgo: number; responses: number };
  /** What changed, so many days before the end. */
  changes?: (Partial<Habits> & { daysAgo: number })[];
}

const USUAL = {
  firstPrompt: [9000, 24_000],
  growth: [1500, 6000],
  gapSeconds: [20, 110],
  advice: [1000, 2200],
  tools: { reads: ["read_file", "read_file", "search_code", "run_tests"], writes: ["edit_file"] },
} satisfies Partial<Habits>;

const CLAUDE_CODE_TOOLS = { reads: ["Read", "Read", "Bash", "Grep"], writes: ["Edit", "Edit", "Write"] };

export const TEAMS: Habits[] = [
  {
    ...USUAL,
    name: "search",
    executor: "claude-sonnet-5-5",
    advisor: "claude-opus-5-5",
    options: {},
    efforts: ["medium", "medium", "high"],
    conversationsADay: 3.5,
    responses: [12, 20],
    consults: 0.18,
    gapSeconds: [4, 25],
    advice: [1200, 4400],
    failures: { overloaded: 0.008 },
    changes: [{ daysAgo: 21, options: { caching: "5m" } }],
  },
  {
    ...USUAL,
    name: "code-review",
    writesFirst: true,
    executor: "claude-sonnet-5",
    advisor: "claude-opus-4-8",
    options: { max_tokens: 2048 },
    efforts: ["high"],
    conversationsADay: 2,
    responses: [14, 22],
    consults: 0.13,
    firstPrompt: [20_000, 45_000],
    gapSeconds: [4, 22],
    failures: { prompt_too_long: 0.004, execution_time_exceeded: 0.004 },
    changes: [
      { daysAgo: 30, conversationsADay: 3 },
      { daysAgo: 15, conversationsADay: 4, firstPrompt: [26_000, 52_000] },
    ],
  },
  {
    ...USUAL,
    name: "support",
    tools: { reads: ["find_order", "search_help"], writes: [] },
    executor: "claude-haiku-4-5",
    advisor: "claude-opus-5-5",
    options: { max_tokens: 1024, caching: "1h" },
    conversationsADay: 16,
    responses: [3, 5],
    customers: 20_000,
    consults: 0.16,
    firstPrompt: [6000, 12_000],
    growth: [600, 2500],
    failures: { too_many_requests: 0.06, overloaded: 0.01 },
  },
  {
    ...USUAL,
    name: "research",
    tools: { reads: ["fetch_page", "search_papers"], writes: [] },
    executor: "claude-opus-5-5",
    advisor: "claude-fable-5-2",
    options: { max_uses: 3, caching: "1h" },
    efforts: ["high", "max"],
    conversationsADay: 2,
    responses: [10, 16],
    consults: 0.16,
    gapSeconds: [60, 240],
    advice: [3200, 6900],
    failures: { max_uses_exceeded: 0.02 },
    changes: [{ daysAgo: 12, options: { max_tokens: 4096, max_uses: 3, caching: "1h" } }],
  },
  {
    ...USUAL,
    name: "agent",
    executor: "claude-opus-5-5",
    advisor: "claude-opus-5-5",
    options: { max_tokens: 2048, caching: "5m" },
    conversationsADay: 3,
    responses: [16, 24],
    consults: 0.04,
    firstPrompt: [25_000, 40_000],
    gapSeconds: [4, 20],
    runaway: { daysAgo: 24, responses: 400 },
    changes: [{ daysAgo: 6, executorCache: "broken" }],
  },
  {
    ...USUAL,
    name: "enrichment",
    tools: { reads: ["find_company"], writes: [] },
    executor: "claude-sonnet-5",
    options: {},
    executorCache: "off",
    isNightly: true,
    customers: 20_000,
    conversationsADay: 24,
    responses: [2, 3],
    consults: 0,
    firstPrompt: [22_000, 30_000],
    growth: [300, 900],
    gapSeconds: [2, 8],
  },
  {
    ...USUAL,
    name: "web-app",
    usesClaudeCode: true,
    executor: "claude-sonnet-5-5",
    advisor: "claude-opus-5-5",
    options: {},
    efforts: ["medium", "high"],
    conversationsADay: 1.5,
    responses: [16, 32],
    compactsAt: 900_000,
    tools: CLAUDE_CODE_TOOLS,
    skills: ["frontend-design", "release-notes"],
    pauses: 0.05,
    consults: 0.05,
    firstPrompt: [18_000, 30_000],
    growth: [3000, 9000],
    changes: [
      { daysAgo: 48, responses: [30, 40], conversationsADay: 1.2 },
      { daysAgo: 34, responses: [40, 50], conversationsADay: 1 },
      { daysAgo: 20, responses: [52, 64] },
    ],
  },
  {
    ...USUAL,
    name: "billing-service",
    usesClaudeCode: true,
    executor: "claude-sonnet-5-5",
    advisor: "claude-opus-5",
    options: {},
    efforts: ["high"],
    conversationsADay: 1,
    pauses: 0.03,
    responses: [16, 30],
    consults: 0.08,
    firstPrompt: [40_000, 46_000],
    growth: [800, 3000],
    tools: {
      ...CLAUDE_CODE_TOOLS,
      reads: ["Read", "mcp__tickets__search", "mcp__tickets__search", "mcp__tickets__get_issue"],
    },
    bloat: { tool: "mcp__tickets__search", tokens: [12_000, 22_000] },
    skills: ["triage"],
  },
];
