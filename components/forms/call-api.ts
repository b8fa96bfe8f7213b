import { groupBy } from "@/lib/collections";
import type { Method } from "@/server/endpoint";

export const UNREACHABLE = "The server could not be reached. Check that it is running, and try again.";

export function queryOf(options: object): URLSearchParams {
  return new URLSearchParams(
    Object.entries(options).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, String(one)])),
  );
}

/** Rejects with the server's own message. With a file as the body, the options go in the query string. */
export async function callApi<Result = { message: string; changes_nothing?: boolean }>(
  method: Method,
  route: string,
  options: object = {},
  file?: Blob,
  signal?: AbortSignal,
): Promise<Result> {
  const isJson = !file && (method === "POST" || method === "PUT");
  const url = `/api/v1${route}${isJson ? "" : `?${queryOf(options)}`}`;
  const request = isJson
    ? { body: JSON.stringify(options), headers: { "content-type": "application/json" } }
    : { body: file };
  const response = await fetch(url, { method, signal, ...request }).catch(() => undefined);
  const isSigningIn = method === "POST" && route === "/session";
  if (response?.status === 401 && !isSigningIn) {
    location.assign(`/sign-in?${queryOf({ next: location.pathname + location.search })}`);
    throw new Error("You are no longer signed in.");
  }
  const answer = await response?.json().catch(() => undefined);
  if (!response?.ok) throw new Error(answer?.error?.message ?? UNREACHABLE);
  return answer;
}

/** A form's filled fields. Tags and filters are typed with commas or spaces between. */
export function optionsOf(form: HTMLFormElement): Record<string, unknown> {
  const filled = [...new FormData(form)].filter(([, value]) => (typeof value === "string" ? value.trim() : value.name));
  return Object.fromEntries(
    [...groupBy(filled, ([name]) => name)].map(([name, same]) => {
      const [[, value]] = same;
      if (name === "tag" || name === "filter")
        return [
          name,
          String(value)
            .trim()
            .split(/\s*,\s*(?=[^,=]+=)|(?<==.*\S)\s+(?=[^\s,=]+=)/),
        ];
      return [name, same.length > 1 ? same.map(([, one]) => one) : value];
    }),
  );
}
