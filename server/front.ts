import { AsyncLocalStorage } from "node:async_hooks";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import next from "next";
import { describeError, LedgerError } from "@/lib/errors";
import { LIGHT_PACKAGE } from "@/lib/ingest/connect/snippets";
import { optionsIn, takenBy } from "@/lib/options";
import { packageFile } from "@/lib/paths";
import { REPORTS } from "@/lib/reports";
import { answerApi, errorAnswer, findRoute, noSuchRoute, optionsInPath, optionsOf } from "./api";
import { ADMITTED_HEADER, shared, VISITOR_HEADER } from "./bridge";
import { JSON_TYPE } from "./endpoint";
import type { Engine } from "./engine";
import { actorOf, type Gate, type Visitor } from "./gate";
import { Metrics } from "./metrics";
import { OTLP_ROOT, serveOtlp } from "./otlp";
import { signInThrough } from "./sign-in";

/** The sign-in page, and the scripts, styles and icon that it is made of. All else needs the read scope. */
const PUBLIC_PAGE = /^\/(?:sign-in|icon\.svg|_next\/static\/[\w./~-]+)$/;

function handOver({ headers }: IncomingMessage, visitor: Visitor | undefined) {
  headers[VISITOR_HEADER] = encodeURIComponent(JSON.stringify(visitor ?? null));
}

function sendJson(response: ServerResponse, value: object) {
  response.setHeader("content-type", JSON_TYPE).end(JSON.stringify(value));
}

function sendError(response: ServerResponse, error: unknown) {
  // Past the headers, only a broken connection can say that the answer is not whole.
  if (response.headersSent) return void response.destroy();
  const { status, body } = errorAnswer(error);
  if (body.error.code === "unauthorized") response.setHeader("www-authenticate", "Bearer");
  response.statusCode = status;
  sendJson(response, body);
}

/** What stands in front of the Next app: it checks access, takes uploads and sign-ins itself, and hands on all else. */
export async function startFront(gate: Gate, engine: Engine) {
  const beingDrawn = new AsyncLocalStorage<ServerResponse>();
  shared.advisorLedger = {
    setStatus(status) {
      const response = beingDrawn.getStore();
      if (response && !response.req.headers.rsc) response.statusCode = status;
    },
    asking: engine.asking,
    acting: engine.acting,
    scopeFor: (name, scope) => takenBy(REPORTS[name].options, scope),
    api: (request) => answerApi(request, engine),
  };
  const app = next({ dir: packageFile(), ...(process.env.IS_DEV_BUILD && { dev: true, hostname: "127.0.0.1" }) });
  await app.prepare();
  const handOn = app.getRequestHandler();
  const serveSignIn = gate.signInSettings && signInThrough(gate, gate.signInSettings);
  const metrics = new Metrics(engine.asking);

  async function serveMetrics(url: URL, request: IncomingMessage, response: ServerResponse) {
    const visitor = await gate.admit(request, "read");
    if (!["GET", "HEAD"].includes(request.method ?? ""))
      throw new LedgerError("method_not_allowed", "Metrics take GET.");
    await metrics.serve(optionsIn(url.searchParams), visitor?.only, response);
  }

  /** It holds only this product's own code, and a sender needs it before it has anything else. */
  async function serveLightPackage(request: IncomingMessage, response: ServerResponse) {
    await gate.admit(request, "public");
    response.setHeader("content-type", "application/gzip").end(await readFile(packageFile("dist", LIGHT_PACKAGE)));
  }

  async function serveApi(url: URL, request: IncomingMessage, response: ServerResponse) {
    const { route, allowed } = findRoute(url, request.method);
    const visitor = await gate.admit(request, route?.endpoint.scope ?? "read");
    response.setHeader("cache-control", "no-store");
    if (allowed.length === 0) throw noSuchRoute();
    if (!route) {
      response.setHeader("allow", allowed.join(", "));
      throw new LedgerError("method_not_allowed", `This route takes ${allowed.join(", ")}.`);
    }
    if (route.endpoint.needsSocket) {
      const options = await optionsOf(route, url, request);
      const actor = actorOf(visitor, "origin" in request.headers);
      return sendJson(
        response,
        await route.endpoint.handle({ request, response, options, engine, gate, visitor, actor }),
      );
    }
    // Next would refuse a badly encoded path with a page of its own.
    optionsInPath(route, url);
    request.headers[ADMITTED_HEADER] = request.url;
    handOver(request, visitor);
    await handOn(request, response);
  }

  async function servePage(url: URL, request: IncomingMessage, response: ServerResponse) {
    try {
      handOver(request, await gate.admit(request, PUBLIC_PAGE.test(url.pathname) ? "public" : "read"));
    } catch (error) {
      const isBrowser = request.headers.accept?.includes("text/html") || request.headers.rsc;
      if (!isBrowser || describeError(error).code !== "unauthorized") throw error;
      return void response
        .writeHead(303, { location: `/sign-in?${new URLSearchParams({ next: url.pathname + url.search })}` })
        .end();
    }
    if (!["GET", "HEAD"].includes(request.method ?? ""))
      throw new LedgerError("method_not_allowed", "Pages take GET. The API is under /api/v1.");
    // Next reads its scripts' nonce from this header.
    request.headers["content-security-policy"] = String(response.getHeader("content-security-policy"));
    await beingDrawn.run(response, () => handOn(request, response));
  }

  return async function serve(request: IncomingMessage, response: ServerResponse) {
    metrics.count(response);
    try {
      const url = request.url?.startsWith("/") && URL.parse(`http://ledger${request.url}`);
      if (!url) throw new LedgerError("invalid_request", "The request's target is not a path.");
      // Next must see the very path that is checked.
      request.url = url.pathname + url.search;
      delete request.headers[ADMITTED_HEADER];
      delete request.headers[VISITOR_HEADER];
      if (url.pathname.startsWith(OTLP_ROOT)) return await serveOtlp(url, request, response, gate, engine);
      if (await serveSignIn?.(url, request, response)) return;
      if (url.pathname === `/${LIGHT_PACKAGE}`) return await serveLightPackage(request, response);
      if (url.pathname === "/metrics") return await serveMetrics(url, request, response);
      await (url.pathname.startsWith("/api/") ? serveApi : servePage)(url, request, response);
    } catch (error) {
      sendError(response, error);
    }
  };
}
