import type { IncomingMessage } from "node:http";
import { unescape as percentDecoded } from "node:querystring";
import type { Caller } from "../labels";

const OUR_PREFIX = "x-advisor-ledger-";

/** These describe one connection and not the message, so each side of a proxy has its own. */
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "upgrade"];

/** The headers in their own order and spelling, as a flat list of names and values. */
function headersOf({ rawHeaders, headers }: IncomingMessage, isLeftOut: (name: string) => boolean): string[] {
  // A body's framing goes on whatever `Connection` names, or the body could be read as a second request.
  const named = (headers.connection ?? "")
    .toLowerCase()
    .split(/\s*,\s*/)
    .filter((name) => !/^(?:content-length|transfer-encoding)$/.test(name));
  return rawHeaders.filter((_, index) => {
    const name = (rawHeaders[index - (index % 2)] as string).toLowerCase();
    return !HOP_BY_HOP.includes(name) && !named.includes(name) && !isLeftOut(name);
  });
}

/** `replaced` has other values for some headers, by their names in lower case. One that is undefined is left out. */
export const requestHeaders = (
  request: IncomingMessage,
  upstream: URL,
  replaced: Record<string, string | undefined> = {},
) => [
  "Host",
  upstream.host,
  ...headersOf(request, (name) => name === "host" || name.startsWith(OUR_PREFIX) || Object.hasOwn(replaced, name)),
  ...Object.entries(replaced).flatMap(([name, value]) => (value === undefined ? [] : [name, value])),
];

/** Node frames the body again, in the way that the client's version of HTTP allows. */
export const responseHeaders = (response: IncomingMessage) =>
  headersOf(response, (name) => name === "transfer-encoding");

export interface ProxyLabels {
  conversation?: string;
  tags?: Record<string, string>;
}

/** Our headers come first, then Claude Code's, then the proxy's options. */
export function callerOf({ headers }: IncomingMessage, defaults: ProxyLabels): Caller {
  // Node reads a header as Latin-1, and clients that send more than ASCII send UTF-8.
  const header = (name: string) => Buffer.from(String(headers[name] ?? ""), "latin1").toString();
  const session = header("x-claude-code-session-id");
  const tags = [...header(`${OUR_PREFIX}tags`).matchAll(/([^,=]+)=([^,]*)/g)].map((pair) =>
    pair.slice(1).map((part) => percentDecoded(part.trim())),
  );
  return {
    conversationId: percentDecoded(header(`${OUR_PREFIX}conversation`)) || session || defaults.conversation,
    user: percentDecoded(header(`${OUR_PREFIX}user`)),
    tags: { ...defaults.tags, ...Object.fromEntries(tags) },
    thread: header("x-claude-code-agent-id"),
    source: session ? "claude_code" : undefined,
  };
}
