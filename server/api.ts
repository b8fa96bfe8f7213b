import type { IncomingMessage, ServerResponse } from "node:http";
import { describeError, LedgerError } from "@/lib/errors";
import { readUpTo } from "@/lib/ingest/framing/bytes";
import { isObject, parseJson } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { optionsIn, parseOptions } from "@/lib/options";
import type { Call } from "./endpoint";
import { API_ROOT, takesJson } from "./openapi";
import { ENDPOINTS } from "./routes";

const ROUTES = ENDPOINTS.map((endpoint) => ({
  endpoint,
  pattern: new RegExp(`^${API_ROOT}${endpoint.path.replace(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

function sendJson(response: ServerResponse, value: object) {
  response.setHeader("content-type", "application/json; charset=utf-8");
  response.end(JSON.stringify(value));
}

export function sendError(response: ServerResponse, error: unknown) {
  const { code, status, message } = describeError(error);
  // Past the headers, only a broken connection can say that the answer is not whole.
  if (response.headersSent) return void response.destroy();
  if (code === "internal") console.error(error);
  if (code === "unauthorized") response.setHeader("www-authenticate", "Bearer");
  response.statusCode = status;
  sendJson(response, {
    error: { code, message: code === "internal" ? "Something went wrong. The server's log has the cause." : message },
  });
}

async function jsonBody(request: IncomingMessage): Promise<object> {
  const chunks = request.iterator({ destroyOnReturn: false });
  const bytes = await readUpTo(chunks, LIMITS.jsonBodyBytes, "The body").finally(() => request.resume());
  const body = parseJson(new TextDecoder().decode(bytes) || "{}");
  if (!isObject(body)) throw new LedgerError("invalid_request", "The body is not a JSON object.");
  return body;
}

function decoded(parts: Record<string, string> = {}) {
  try {
    return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, decodeURIComponent(part)]));
  } catch {
    throw new LedgerError("invalid_request", "The path is not validly percent-encoded.");
  }
}

export async function serveApi(url: URL, call: Omit<Call, "options">) {
  const { request, response, gate } = call;
  const routes = ROUTES.filter(({ pattern }) => pattern.test(url.pathname));
  const route = routes.find(({ endpoint }) => endpoint.method === (request.method === "HEAD" ? "GET" : request.method));
  await gate.admit(request, route?.endpoint.scope ?? "read");
  response.setHeader("cache-control", "no-store");
  if (routes.length === 0)
    throw new LedgerError("not_found", `There is no such route. ${API_ROOT}/openapi.json lists them.`);
  if (!route) {
    response.setHeader("allow", routes.map(({ endpoint }) => endpoint.method).join(", "));
    throw new LedgerError("method_not_allowed", `This route takes ${response.getHeader("allow")}.`);
  }
  const { endpoint, pattern } = route;
  const options = {
    ...optionsIn(url.searchParams),
    ...(takesJson(endpoint) && (await jsonBody(request))),
    ...decoded(pattern.exec(url.pathname)?.groups),
  };
  // A misspelt filter must not pass for a total of everything.
  const known = Object.keys(endpoint.options.shape);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown)
    throw new LedgerError(
      "invalid_request",
      `"${unknown}" is not an option here. ${known.length ? `Use ${known.join(", ")}.` : "There are none."}`,
    );
  parseOptions(endpoint.options, options);
  const answer = await endpoint.handle({ ...call, options });
  if (answer) sendJson(response, answer);
}
