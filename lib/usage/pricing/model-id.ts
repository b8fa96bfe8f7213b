import { ASSUMED } from "./assumptions";

const BEDROCK_ARN = /^arn:.*:(?:inference-profile|foundation-model)\//;
const BEDROCK_ID = /^(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;
const BEDROCK_REGION = /(?:^|\/)(?:([a-z-]+)\.)?anthropic\.claude/;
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
  const match = logged?.includes("anthropic.") && BEDROCK_REGION.exec(logged);
  if (!match) return undefined;
  const prefix = match[1] ?? ASSUMED.bedrockIdWithoutPrefix;
  if (prefix === "global") return undefined;
  return prefix === "us-gov" || logged?.startsWith("arn:aws-us-gov:") ? "government" : "regional";
}

/** False for an id that only stands for a model, such as an application inference profile or a gateway's alias. */
export const namesAModel = (logged: string | null | undefined) => /^claude-/.test(normalizeModelId(logged ?? ""));

/** The id under which a user prices a model's fast mode. */
export const fastIdOf = (id: string) => `${id}-fast`;

/** Gateways write fast mode into the model's id. */
export const isFastId = (logged: string | null | undefined) => Boolean(logged && FAST_SUFFIX.test(logged));

/** Bedrock wraps a model's id, and Vertex puts an @ before its date. */
export const isCloudId = (logged: string | null | undefined) => /^arn:aws|anthropic\.claude|@\d{8}$/.test(logged ?? "");
