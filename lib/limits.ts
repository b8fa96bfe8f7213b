const MB = 1024 * 1024;

/** Every limit on input. docs/formats.md states them for users. */
export const LIMITS = {
  recordBytes: 64 * MB,
  nesting: 1000,
  unpackedBytes: 16 * 1024 * MB,
  /** Logs compress some 10 to 100 times; only filler comes near deflate's ceiling of about 1,030. */
  compressionRatio: 800,
  compressionRatioFromBytes: 256 * MB,
  archiveEntries: 50_000,
  archiveDepth: 3,
  responseTokens: 100_000_000,
  /** A run or a Managed Agents thread sums many requests. */
  summedTokens: 100_000_000_000,
  /** What a client may report as the cost of one request. */
  reportedDollars: 100_000,
  iterations: 1000,
  requestMs: 24 * 60 * 60_000,
  recordsWithoutId: 2_000_000,
  tags: 32,
  tagKeyLength: 64,
  labelLength: 256,
  listedRejections: 1000,
  jsonBodyBytes: MB,
  billBytes: 64 * MB,
} as const;

export const EARLIEST_TIME = Date.UTC(2020, 0, 1);
export const LATEST_TIME = Date.UTC(2100, 0, 1);

export const megabytes = (bytes: number) => `${bytes / MB} MB`;
