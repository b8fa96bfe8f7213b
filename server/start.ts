import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import helmet from "helmet";
import { openLedger } from "@/db/open";
import { isLoopback } from "@/lib/admin/access/loopback";
import { LedgerError } from "@/lib/errors";
import { sendError, serveApi } from "./api";
import { watchBudgets } from "./budget-watch";
import { Engine } from "./engine";
import { Gate } from "./gate";
import type { Address } from "./origin";
import { startPages } from "./pages";

/** An upload may take any time as long as it moves. A silent one may be waiting for a long write by another process. */
const SILENCE_MS = 20 * 60_000;
const STOP_GRACE_MS = 8000;

const secureHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      scriptSrc: ["'self'", () => `'nonce-${randomBytes(16).toString("base64")}'`],
      // Charts and bars are sized by style attributes.
      styleSrc: ["'self'", "'unsafe-inline'"],
      objectSrc: ["'none'"],
      baseUri: ["'none'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
  },
  referrerPolicy: { policy: "same-origin" },
  strictTransportSecurity: { includeSubDomains: false },
  xFrameOptions: { action: "deny" },
});

/** Next's own server ends long uploads, and has no one place to check every request. So this one stands around it. */
export async function startServer(address: Address, port: number) {
  const { settings } = await openLedger();
  if ((!isLoopback(address.host) || address.publicUrl) && !(await settings.isClosed())) {
    throw new LedgerError(
      "refused",
      "Serving beyond this machine needs a token. Run `advisor-ledger token create NAME --scope admin` first.",
    );
  }
  const engine = new Engine();
  const gate = new Gate(settings, address);
  const servePage = await startPages(gate, engine);

  const server = createServer(
    { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000, highWaterMark: 1024 * 1024 },
    (request, response) => {
      secureHeaders(request, response, async () => {
        try {
          const url = request.url?.startsWith("/") && URL.parse(`http://ledger${request.url}`);
          if (!url) throw new LedgerError("invalid_request", "The request's target is not a path.");
          await (url.pathname.startsWith("/api/")
            ? serveApi(url, { request, response, engine, gate })
            : servePage(url, request, response));
        } catch (error) {
          sendError(response, error);
        }
      });
    },
  ).setTimeout(SILENCE_MS);
  await once(server.listen(port, address.host), "listening").catch((error) => {
    throw new LedgerError(
      "conflict",
      `Cannot listen on ${address.host}, port ${port} (${error.code}). Choose another with --host or --port.`,
    );
  });
  const stopWatching = watchBudgets();
  const { address: ip, family, port: bound } = server.address() as AddressInfo;

  return {
    url: `http://${family === "IPv6" ? `[${ip}]` : ip}:${bound}`,
    /** Lets requests under way finish. An upload that outlasts the grace shows as interrupted. */
    async stop() {
      const idle = setInterval(() => server.closeIdleConnections(), 50);
      const grace = setTimeout(() => server.closeAllConnections(), STOP_GRACE_MS);
      await Promise.all([once(server.close(), "close"), stopWatching()]);
      clearInterval(idle);
      clearTimeout(grace);
      await engine.stop();
    },
  };
}
