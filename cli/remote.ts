import { type ErrorCode, LedgerError } from "@/lib/errors";
import { apiUrl } from "@/lib/ingest/remote/post";
import { fetchOut } from "@/lib/outgoing";
import type { RawOptions } from "@/lib/reports";
import type { Answers } from "@/server/answers";
import { ENDPOINTS } from "@/server/routes";

/** Asks a server through the route that gives this answer. Its errors keep their codes, and so the exit status. */
async function get(server: string, name: keyof Answers, options: RawOptions, type: RegExp): Promise<Response> {
  const route = ENDPOINTS.find(({ method, answer }) => method === "GET" && answer === name)?.path as string;
  const path = route.replace(/\{(\w+)\}/g, (_, option) => encodeURIComponent(String(options[option])));
  const url = apiUrl(server, path);
  for (const [option, values] of Object.entries(options))
    if (!route.includes(`{${option}}`))
      for (const value of [values ?? []].flat()) url.searchParams.append(option, String(value));
  const token = process.env.ADVISOR_LEDGER_TOKEN;
  const response = await fetchOut(url, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    redirect: "manual",
  }).catch(() => {
    throw new LedgerError("upstream", `${url.origin} could not be reached.`);
  });
  if (response.ok && type.test(response.headers.get("content-type") ?? "")) return response;
  const error: { code?: ErrorCode; message?: string } | undefined = (await response.json().catch(() => {}))?.error;
  if (!error?.code || !error.message)
    throw new LedgerError(
      "upstream",
      `${url.origin} answered ${response.status}: it does not look like Advisor Ledger.`,
    );
  const isTokenMissing = error.code === "unauthorized" && !token;
  throw new LedgerError(
    error.code,
    isTokenMissing ? `${url.origin} needs a read token in ADVISOR_LEDGER_TOKEN.` : error.message,
  );
}

const brokeOff = () => new LedgerError("upstream", "The server's answer broke off, so what was printed is not whole.");

export async function answerFrom<Name extends keyof Answers>(server: string, name: Name, options: RawOptions) {
  const response = await get(server, name, options, /^application\/json/);
  return response.json().catch(() => Promise.reject(brokeOff())) as Promise<Answers[Name]>;
}

/** An answer in CSV or JSON Lines, as it arrives. */
export async function* textFrom(server: string, name: keyof Answers, options: RawOptions) {
  const { body } = await get(server, name, options, /^(?:text\/csv|application\/x-ndjson)/);
  try {
    yield* body as unknown as AsyncIterable<Uint8Array>;
  } catch {
    throw brokeOff();
  }
}
