export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const NOTHING: JsonObject = Object.freeze({});

export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : NOTHING);

export const textOf = (value: unknown) => (typeof value === "string" ? value : "");

export const objectsOf = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);

const HAS_BARE_NUMBER = /[:,[]\s*(?:NaN|-?Infinity)\s*[,\]}]/;
const STRING_OR_BARE_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

/** Undefined for what is not JSON. The parser's own message is dropped, since it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return HAS_BARE_NUMBER.test(text) ? parsePythonJson(text) : undefined;
  }
}

/** Python's json.dumps writes NaN and Infinity bare. As words, they spoil only a field that needs a number. */
function parsePythonJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(STRING_OR_BARE_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`)));
  } catch {
    return undefined;
  }
}

/** An object, or one that was logged as a JSON string. */
export function unquoted(value: unknown): unknown {
  return typeof value === "string" && /^\s*\{/.test(value) ? (parseJson(value) ?? value) : value;
}

export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (limit === 0) return true;
  for (const key in value) if (nestsDeeperThan((value as JsonObject)[key], limit - 1)) return true;
  return false;
}
