"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useRef } from "react";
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
  onDone,
  aside,
  className = "sm:grid-cols-2",
  children,
}: Props) {
  const router = useRouter();
  const { run, isBusy, outcome } = useTask();
  const element = useRef<HTMLFormElement>(null);
  const { problems, rest } = sortOutcome(outcome, element.current);
  return (
    <form
      ref={element}
      method="post"
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        run(async () => {
          const { file, ...options } = optionsOf(form);
          const answer = await callApi(method, route, prepare?.(options) ?? options, file as File | undefined);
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
      <div className="flex flex-wrap items-center gap-3">
        <button type="submit" className="button button-primary" disabled={isBusy}>
          {submit}
        </button>
        {aside}
        {rest && <Status {...rest} />}
      </div>
    </form>
  );
}
