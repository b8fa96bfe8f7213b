"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { Method } from "@/server/endpoint";
import { callApi, optionsOf } from "./call-api";
import { useTask } from "./use-task";

interface Request {
  method: Method;
  route: string;
  options: object;
}

interface Props {
  /** Turns the filled fields into a request that takes `dry_run`. */
  prepare(filled: Record<string, unknown>): Request;
  /** The label of the button that does it. */
  deed: string;
  children: ReactNode;
}

/** For what cannot be undone: it lists what would change, and only then offers to do it. */
export function PreviewForm({ prepare, deed, children }: Props) {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  const [preview, setPreview] = useState<Request & { changes: string[] }>();

  async function look(request: Request) {
    const options = { ...request.options, dry_run: true };
    const { message, changes = [message] } = await callApi<{ message: string; changes?: string[] }>(
      request.method,
      request.route,
      options,
    );
    if (changes.length === 0) return { message, changes_nothing: true };
    setPreview({ ...request, changes });
    return undefined;
  }

  async function act({ method, route, options }: Request) {
    const answer = await callApi(method, route, options);
    setPreview(undefined);
    router.refresh();
    return answer;
  }

  return (
    <form
      className="flex flex-col gap-3"
      onChange={() => setPreview(undefined)}
      onSubmit={(event) => {
        event.preventDefault();
        const request = prepare(optionsOf(event.currentTarget));
        run(() => look(request));
      }}
    >
      <div className="grid items-start gap-3 sm:grid-cols-2 lg:grid-cols-4">{children}</div>
      {preview && (
        <ul aria-label="What will change" className="flex flex-col gap-1 notice wrap-anywhere">
          {[...preview.changes, "This cannot be undone."].map((change) => (
            <li key={change}>{change}</li>
          ))}
        </ul>
      )}
      <div className="flex flex-wrap items-center gap-3">
        {preview ? (
          <button
            key="act"
            type="button"
            className="button button-primary"
            disabled={isBusy}
            onClick={() => run(() => act(preview))}
          >
            {deed}
          </button>
        ) : (
          <button type="submit" className="button" disabled={isBusy}>
            Show what would change
          </button>
        )}
        {status}
      </div>
    </form>
  );
}
