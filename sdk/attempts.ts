import { type JsonObject, objectOf, objectsOf } from "@/lib/json";

export interface Attempt {
  response: Response;
  message: JsonObject;
}

/**
 * The messages that later middleware reads, by id, as the API sent them. The SDK's refusal fallback passes on only its
 * last attempt, but it reads each one through the context that the whole chain shares.
 */
export function watchAttempts(context: { parse?(response: Response): Promise<unknown> }): Map<unknown, Attempt> {
  const attempts = new Map<unknown, Attempt>();
  const parse = context.parse?.bind(context);
  if (!parse) return attempts;
  context.parse = async (response) => {
    const parsed = await parse(response);
    const message = objectOf(parsed);
    if (message.type === "message" && !attempts.has(message.id)) attempts.set(message.id, { response, message });
    return parsed;
  };
  return attempts;
}

/** A fallback that the API made itemises every attempt. One that a client made leaves only its mark in the content. */
export function hidesAttempts({ content, usage }: JsonObject): boolean {
  return (
    objectsOf(content).some(({ type }) => type === "fallback") &&
    !objectsOf(objectOf(usage).iterations).some(({ type }) => type === "fallback_message")
  );
}
