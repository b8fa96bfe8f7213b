const BEDROCK_ID = /^(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;
const REGIONAL_ID = /^(?:us|eu|jp|au|apac)\.anthropic\./;

/** Drops what dates, gateways and clouds add to a model's id. What is left must match exactly, never by prefix. */
export function normalizeModelId(logged: string): string {
  return logged
    .toLowerCase()
    .replace(/\[1m\]$/, "")
    .replace(/^anthropic\//, "")
    .replace(BEDROCK_ID, "$1")
    .replace(/(?:-v\d+@|[-@])\d{8}$|-latest$/, "")
    .replace(/(?<=\d)\.(?=\d)/g, "-")
    .replace(/^(claude-(?:opus|sonnet)-4)-0$/, "$1");
}

const WITHOUT_MAKER = /^(?:(?:opus|sonnet|haiku|fable|mythos)-(?:\d|preview)|\d[\d.-]*-(?:opus|sonnet|haiku))/i;

/** The pages leave out "claude-", and people type what they see. */
export const withMaker = (typed: string) => (WITHOUT_MAKER.test(typed) ? `claude-${typed}` : typed);

export const isRegionalId = (logged: string | null | undefined) => Boolean(logged && REGIONAL_ID.test(logged));
