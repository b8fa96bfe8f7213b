/** Anthropic's published figures, from its documentation of the advisor tool. */
export const PUBLISHED = {
  typicalOutput: [1400, 1800],
  callsPerTask: [2, 3],
  cachingBreakEvenCalls: 3,
  smallestCap: 1024,
  suggestedCap: 2048,
  /** Mean output under a cap, on a hard reasoning benchmark. */
  meanOutputAtCap: { 1024: 425, 2048: 735 },
  /** What is left of the advice's length when a prompt asks for brevity. */
  briefShare: [0.55, 0.65],
  /** The only executor that a reminder to consult was seen to help. */
  remindedModel: "claude-haiku-4-5",
  /** A reminder cost points where the first call otherwise came this late. */
  lateFirstCallTurn: 7,
  /** The API's least trigger, and the oldest models that have one. */
  compaction: { leastTrigger: 50_000, fromVersion: 4.6 },
  /** Claude Code compacts so many tokens short of its autoCompactWindow, which has this range. */
  autoCompact: { margin: 33_000, windows: [100_000, 1_000_000] },
  newTokenizerFactor: "1.3",
} as const;
