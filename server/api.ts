import { describeError, LedgerError } from "@/lib/errors";
import { readUpTo } from "@/lib/ingest/framing/bytes";
import { isObject, parseJson } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { optionsIn, refuseUnknown } from "@/lib/options";
import type { RawOptions } from "@/lib/reports";
import { ADMITTED_HEADER, visitorIn } from "./bridge";
import { type Endpoint, jsonResponse } from "./endpoint";
import type { Engine } from "./engine";
import { actorOf } from "./gate";
import { API_ROOT, takesJson } from "./openapi";
import { ENDPOINTS } from "./routes";

interface Route {
  endpoint: Endpoint;
  pattern: RegExp;
}

const ROUTES: Route[] = ENDPOINTS.map((endpoint) => ({
  endpoint,
  pattern: new RegExp(`^${API_ROOT}${endpoint.path.replace(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

export const noSuchRoute = () =>
  new LedgerError("not_found", `There is no such route. ${API_ROOT}/openapi.json lists them.`);

/** The route for a request, if there is one, and the methods that its path takes. */
export function findRoute(url: URL, method?: string) {
  const routes = ROUTES.filter(({ pattern }) => pattern.test(url.pathname));
  return {
    route: routes.find(({ endpoint }) => endpoint.method === (method === "HEAD" ? "GET" : method)),
    allowed: routes.map(({ endpoint }) => endpoint.method),
  };
}

/** An error as the API words it. The cause of an unexpected one goes to the log only. */
export function errorAnswer(error: unknown) {
  const { code, status, message } = describeError(error);
  if (code === "internal") console.error(error);
  const said = code === "internal" ? "Something went wrong. The server's log has the cause." : message;
  return { status, body: { error: { code, message: said } } };
}

/** Reads a body to its end even where it is refused, since a sender reads no answer until it has sent all. */
async function jsonBody(body: AsyncIterable<Uint8Array> | null): Promise<object> {
  if (!body) return {};
  const chunks = body[Symbol.asyncIterator]();
  const leftOpen = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) } as AsyncIterable<Buffer>;
  const drain = async () => {
    for await (const _ of leftOpen);
  };
  const bytes = await readUpTo(leftOpen, LIMITS.jsonBodyBytes, "The body").finally(() => void drain().catch(() => {}));
  const value = parseJson(new TextDecoder().decode(bytes) || "{}");
  if (!isObject(value)) throw new LedgerError("invalid_request", "The body is not a JSON object.");
  return value;
}

export function optionsInPath({ pattern }: Route, url: URL) {
  try {
    const parts = Object.entries(pattern.exec(url.pathname)?.groups ?? {});
    return Object.fromEntries(parts.map(([name, part]) => [name, decodeURIComponent(part)]));
  } catch {
    throw new LedgerError("invalid_request", "The path is not validly percent-encoded.");
  }
}

/** Gathers a request's options. Their values are parsed later, once, by the thread that does the work. */
export async function optionsOf(route: Route, url: URL, body: AsyncIterable<Uint8Array> | null): Promise<RawOptions> {
  const { endpoint } = route;
  const options = {
    ...optionsIn(url.searchParams),
    ...(takesJson(endpoint) && (await jsonBody(body))),
    ...optionsInPath(route, url),
  };
  return refuseUnknown(endpoint.options, options);
}

/** What app/api does with a request that has passed the access check. */
export async function answerApi(request: Request, engine: Engine): Promise<Response> {
  try {
    const url = new URL(request.headers.get(ADMITTED_HEADER) ?? "/", "http://ledger");
    const { route } = findRoute(url, request.method);
    if (!route || route.endpoint.needsSocket) throw noSuchRoute();
    const options = await optionsOf(route, url, request.body as AsyncIterable<Uint8Array> | null);
    const visitor = visitorIn(request.headers) ?? undefined;
    const answer = await route.endpoint.handle({
      options,
      engine,
      visitor,
      actor: actorOf(visitor, request.headers.has("origin")),
    });
    return answer instanceof Response ? answer : jsonResponse(JSON.stringify(answer));
  } catch (error) {
    const { status, body } = errorAnswer(error);
    return jsonResponse(JSON.stringify(body), status);
  }
}
