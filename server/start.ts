import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import helmet from "helmet";
import { openLedger } from "@/db/open";
import type { SignInSettings } from "@/lib/admin/access/people";
import { LedgerError } from "@/lib/errors";
import { isLoopback } from "@/lib/loopback";
import { keepWorker } from "@/lib/rpc";
import type { WatcherThread } from "@/workers/watcher";
import { Engine } from "./engine";
import { startFront } from "./front";
import { Gate } from "./gate";
import type { Address } from "./origin";

/** An upload may take any time as long as it moves. A silent one may be waiting for a long write by another process. */
const SILENCE_MS = 20 * 60_000;
const STOP_GRACE_MS = 8000;
/** Threads that no request has needed start this late, so that they hold up neither the start nor a sender that waited for it. */
const SETTLING_MS = 4000;

/** React rebuilds the server's stack traces in the browser with eval. */
const FOR_DEBUGGING = process.env.IS_DEV_BUILD ? ["'unsafe-eval'"] : [];

const secureHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      scriptSrc: ["'self'", () => `'nonce-${randomBytes(16).toString("base64")}'`, ...FOR_DEBUGGING],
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
export async function startServer(address: Address, port: number, signInSettings?: SignInSettings) {
  const { settings } = await openLedger();
  if (signInSettings) await settings.close();
  if ((!isLoopback(address.host) || address.publicUrl) && !(await settings.isClosed())) {
    throw new LedgerError(
      "refused",
      "Serving beyond this machine needs a token. Run `advisor-ledger token create NAME --scope admin` first.",
    );
  }
  const engine = new Engine();
  const gate = new Gate(settings, address, signInSettings);
  const serve = await startFront(gate, engine);

  const server = createServer(
    { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000, highWaterMark: 1024 * 1024 },
    (request, response) => secureHeaders(request, response, () => serve(request, response)),
  ).setTimeout(SILENCE_MS);
  await once(server.listen(port, address.host), "listening").catch((error) => {
    throw new LedgerError(
      "conflict",
      `Cannot listen on ${address.host}, port ${port} (${error.code}). Choose another with --host or --port.`,
    );
  });
  const { address: ip, family, port: bound } = server.address() as AddressInfo;
  const url = `http://${family === "IPv6" ? `[${ip}]` : ip}:${bound}`;
  const ownUrl = ["0.0.0.0", "::"].includes(ip) ? `http://${hostname()}:${bound}` : url;
  const watcher = keepWorker<WatcherThread>("watcher");
  let isWatching = false;
  const settling = setTimeout(() => {
    isWatching = true;
    Promise.all([watcher.call().start(address.publicUrl?.origin ?? ownUrl), engine.warmUp()]).catch(console.error);
  }, SETTLING_MS);

  return {
    url,
    /** Lets requests under way finish. An upload that outlasts the grace shows as interrupted. */
    async stop() {
      clearTimeout(settling);
      const idle = setInterval(() => server.closeIdleConnections(), 50);
      const grace = setTimeout(() => server.closeAllConnections(), STOP_GRACE_MS);
      await Promise.all([once(server.close(), "close"), isWatching && watcher.call().finish().catch(console.error)]);
      clearInterval(idle);
      clearTimeout(grace);
      await Promise.all([engine.stop(), watcher.stop()]);
    },
  };
}
