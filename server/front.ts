import type { IncomingMessage, ServerResponse } from "node:http";
import next from "next";
import { describeError, LedgerError } from "@/lib/errors";
import { packageFile } from "@/lib/paths";
import { type Bridge, shared, VISITOR_HEADER } from "./bridge";
import type { Gate } from "./gate";

/** The sign-in page, and the scripts, styles and icon that it is made of. All else needs the read scope. */
const PUBLIC_PAGE = /^\/(?:sign-in|icon\.svg|_next\/static\/[\w./~-]+)$/;

export async function startPages(gate: Gate, bridge: Bridge) {
  shared.advisorLedger = bridge;
  const app = next({ dir: packageFile() });
  await app.prepare();
  const render = app.getRequestHandler();

  return async function servePage(url: URL, request: IncomingMessage, response: ServerResponse) {
    try {
      const visitor = await gate.admit(request, PUBLIC_PAGE.test(url.pathname) ? "public" : "read");
      request.headers[VISITOR_HEADER] = encodeURIComponent(JSON.stringify(visitor ?? null));
    } catch (error) {
      const isBrowser = request.headers.accept?.includes("text/html") || request.headers.rsc;
      if (!isBrowser || describeError(error).code !== "unauthorized") throw error;
      return void response
        .writeHead(303, { location: `/sign-in?${new URLSearchParams({ next: url.pathname + url.search })}` })
        .end();
    }
    if (!["GET", "HEAD"].includes(request.method ?? ""))
      throw new LedgerError("method_not_allowed", "Pages take GET. The API is under /api/v1.");
    // Next must see the very path that was checked, and reads its scripts' nonce from this header.
    request.url = url.pathname + url.search;
    request.headers["content-security-policy"] = String(response.getHeader("content-security-policy"));
    await render(request, response);
  };
}
