"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useRef, useState } from "react";
import type { Method } from "@/server/endpoint";
import { callApi, optionsOf } from "./call-api";
import { Problems, sortOutcome } from "./form-field";
import { Status, useTask } from "./use-task";

interface Props {
  method: Method;
  route: string;
  submit: string;
  thenGoTo?: string;
  /** Turns the filled fields into the options to send. */
  prepare?(filled: Record<string, unknown>): object;
  /** What to show before anything is saved. Where it gives something, the form must be sent once more, unchanged. */
  review?(options: object): Promise<ReactNode>;
  onDone?(): void;
  /** Stands beside the button. */
  aside?: ReactNode;
  /** The grid that lays out the fields. */
  className?: string;
  children: ReactNode;
}

/** Sends its fields to the API, and shows the page again. A field named "file" is sent as the body. */
export function ActionForm({
  method,
  route,
  submit,
  thenGoTo,
  prepare,
  review,
  onDone,
  aside,
  className = "sm:grid-cols-2",
  children,
}: Props) {
  const router = useRouter();
  const { run, isBusy, outcome } = useTask();
  const element = useRef<HTMLFormElement>(null);
  const [reviewed, setReviewed] = useState<{ options: string; shown: ReactNode }>();
  const { problems, rest } = sortOutcome(outcome, element.current);
  return (
    <form
      ref={element}
      method="post"
      className="flex flex-col gap-3"
      onChange={() => setReviewed(undefined)}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        run(async () => {
          const { file, ...options } = optionsOf(form);
          const prepared = prepare?.(options) ?? options;
          const shown = reviewed?.options !== JSON.stringify(prepared) && (await review?.(prepared));
          setReviewed(shown ? { options: JSON.stringify(prepared), shown } : undefined);
          if (shown) return undefined;
          const answer = await callApi(method, route, prepared, file as File | undefined);
          if (thenGoTo) location.assign(thenGoTo);
          else router.refresh();
          form.reset();
          onDone?.();
          return answer;
        });
      }}
    >
      <div className={`grid items-start gap-3 ${className}`}>
        <Problems value={problems}>{children}</Problems>
      </div>
      {reviewed?.shown}
      <div className="flex flex-wrap items-center gap-3">
        <button type="submit" className="button button-primary" disabled={isBusy}>
          {review && !reviewed ? "Show what it would have done" : submit}
        </button>
        {aside}
        {rest && <Status {...rest} />}
      </div>
    </form>
  );
}
