import type { LogRecord } from "@/lib/usage/record";

export type Endpoint = "messages" | "batch_results";

const MESSAGES = /\/v1\/messages\/?$|\/publishers\/anthropic\/models\/claude[^/]*:(?:streamR|r)awPredict$/;
const BATCH_RESULTS = /\/v1\/messages\/batches\/[^/]+\/results$/;

/** Which of the calls that carry usage this is, if any. `target` is a path or a whole URL. */
export function endpointOf(method: string, target: string): Endpoint | undefined {
  const [path = ""] = target.split("?");
  if (method.toUpperCase() === "POST" && MESSAGES.test(path)) return "messages";
  return method.toUpperCase() === "GET" && BATCH_RESULTS.test(path) ? "batch_results" : undefined;
}

const VERTEX_LOCATION = /\/locations\/(?!global\/)[^/]+\/publishers\//;
const VERTEX_REGIONAL_HOST = /^https:\/\/(?:(?!global-)[\w-]+-aiplatform|aiplatform\.\w+\.rep)\.googleapis\.com\//;

/**
 * A Vertex client puts its location in the path only after the middleware has run, and may send to a gateway's host.
 * So this takes the URL as the middleware saw it and as it was sent.
 */
export function vertexRegionOf(urls: string[]): LogRecord["region"] {
  return urls.some((url) => VERTEX_LOCATION.test(url) || VERTEX_REGIONAL_HOST.test(url)) ? "regional" : undefined;
}
