const BEDROCK_ARN = /^arn:.*:(?:inference-profile|foundation-model)\//;
const BEDROCK_ID = /^(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;
const BEDROCK_REGION = /(?:^|\/)(us-gov|us|eu|jp|au|in|apac)\.anthropic\./;
const FAST_SUFFIX = /-fast(?=$|[-@]\d{8}$|\[1m\]$)/i;
const WITHOUT_MAKER = /^(?:(?:opus|sonnet|haiku|fable|mythos)-(?:\d|preview)|\d[\d.-]*-(?:opus|sonnet|haiku))/i;

/** A cloud endpoint that costs more than the global one. */
export type Region = "regional" | "government";

/** Drops what dates, gateways and clouds add to a model's id. What is left must match exactly, never by prefix. */
export function normalizeModelId(logged: string): string {
  return logged
    .toLowerCase()
    .replace(FAST_SUFFIX, "")
    .replace(/\[1m\]$/, "")
    .replace(/^anthropic\//, "")
    .replace(BEDROCK_ARN, "")
    .replace(BEDROCK_ID, "$1")
    .replace(/(?:-v\d+@|[-@])\d{8}$|-latest$/, "")
    .replace(/(?<=\d)\.(?=\d)/g, "-")
    .replace(/^claude-([4-9](?:-\d)?)-([a-z]+)$/, "claude-$2-$1")
    .replace(/^(claude-(?:opus|sonnet)-4)-0$/, "$1");
}

/** The pages leave out "claude-", and people type what they see. */
export const withMaker = (typed: string) => (WITHOUT_MAKER.test(typed) ? `claude-${typed}` : typed);

/** Takes a Bedrock id, or an ARN or URL that holds one. */
export function regionInId(logged: string | null | undefined): Region | undefined {
  const prefix = logged?.includes(".anthropic.") && BEDROCK_REGION.exec(logged)?.[1];
  return prefix ? (prefix === "us-gov" ? "government" : "regional") : undefined;
}

/** Gateways write fast mode into the model's id. */
export const isFastId = (logged: string | null | undefined) => Boolean(logged && FAST_SUFFIX.test(logged));
