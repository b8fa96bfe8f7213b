/** What no source settles. docs/costs.md lists each of these for users. */
export const ASSUMED = {
  /** Which of a response's modifiers reach its advisor's iterations. */
  reachesAdvisor: { batch: true, usOnly: true, fast: false, promptSize: true },
  /** For the 5-6 models, and for a model that a user adds without saying. */
  minCachedPrompt: 512,
  /** USD per million tokens. */
  mythosPreviewCacheRead: "2.50",
  /** Without iterations, a response that searched or fetched sums several passes, so no size tier applies. */
  webToolsHidePromptSize: true,
  /** A Bedrock id with no prefix, such as anthropic.claude-sonnet-4-6, is called in its own region. */
  bedrockIdWithoutPrefix: "in-region" as string,
  /** The most that a response or call of unknown cost is taken to have cost, in USD: a full context on a dear model. */
  mostForOneRequest: "25",
} as const;
