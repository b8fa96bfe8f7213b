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

const BEDROCK_GEOGRAPHY = /(?:^|\/)(us-gov|us|eu|jp|au|in|apac)\.anthropic\./;
const VERTEX_LOCATION = /\/locations\/(?!global\/)[^/]+\/publishers\//;
const VERTEX_REGIONAL_HOST = /^https:\/\/(?:(?!global-)[\w-]+-aiplatform|aiplatform\.\w+\.rep)\.googleapis\.com\//;

/** A cloud's response does not say where it was served: Bedrock shows that in the model asked for, and Vertex in the URL. */
export function regionOf(requestedModel: string | undefined, urls: string[]): LogRecord["region"] {
  const geography = BEDROCK_GEOGRAPHY.exec(requestedModel ?? "")?.[1];
  if (geography) return geography === "us-gov" ? "government" : "regional";
  return urls.some((url) => VERTEX_LOCATION.test(url) || VERTEX_REGIONAL_HOST.test(url)) ? "regional" : undefined;
}
