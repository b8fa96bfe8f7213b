// Every outgoing call goes through the company's proxy, as HTTPS_PROXY and NO_PROXY say.

import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import type { Dispatcher } from "undici";
import { getOrCreate } from "./collections";
import { isLoopback } from "./loopback";

function proxyFor(target: URL | string): string {
  const { protocol, hostname, href } = new URL(target);
  return protocol === "https:" && !isLoopback(hostname) ? getProxyForUrl(href) : "";
}

const agents = new Map<string, Agent>();
const dispatchers = new Map<string, Dispatcher>();

/** For Node's own `request`. Undefined where the call is direct. */
export function agentFor(target: URL, isFresh = false): Agent | undefined {
  const proxy = proxyFor(target);
  if (!proxy) return undefined;
  return isFresh
    ? new HttpsProxyAgent(proxy)
    : getOrCreate(agents, proxy, () => new HttpsProxyAgent(proxy, { keepAlive: true }));
}

/** The middleware runs in other people's programs, so this changes nothing global. */
export async function fetchOut(target: URL | string | Request, init?: RequestInit): Promise<Response> {
  const proxy = proxyFor(target instanceof Request ? target.url : target);
  if (!proxy) return fetch(target, init);
  // Once bundled, this CommonJS package is all in its default export.
  const undici = (await import("undici")).default as unknown as typeof import("undici");
  const dispatcher = getOrCreate(dispatchers, proxy, () => new undici.ProxyAgent(proxy));
  // The types of undici and of Node's copy of it differ, and the objects do not.
  return undici.fetch(target as never, { ...(init as object), dispatcher }) as never;
}
