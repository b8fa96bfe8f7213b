"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { Method } from "@/server/endpoint";
import { callApi, optionsOf } from "./call-api";
import { useTask } from "./use-task";

interface Props {
  method: Method;
  route: string;
  submit: string;
  thenGoTo?: string;
  /** The grid that lays out the fields. */
  className?: string;
  children: ReactNode;
}

/** Sends its fields to the API, and shows the page again. A field named "file" is sent as the body. */
export function ActionForm({ method, route, submit, thenGoTo, className = "sm:grid-cols-2", children }: Props) {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  return (
    <form
      method="post"
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        run(async () => {
          const { file, ...options } = optionsOf(form);
          const { message } = await callApi(method, route, options, file as File | undefined);
          if (thenGoTo) location.assign(thenGoTo);
          else router.refresh();
          form.reset();
          return message;
        });
      }}
    >
      <div className={`grid items-end gap-3 ${className}`}>{children}</div>
      <div className="flex flex-wrap items-center gap-3">
        <button type="submit" className="button button-primary" disabled={isBusy}>
          {submit}
        </button>
        {status}
      </div>
    </form>
  );
}
