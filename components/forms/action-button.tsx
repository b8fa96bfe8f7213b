"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { Method } from "@/server/endpoint";
import { callApi } from "./call-api";
import { useTask } from "./use-task";

interface Props {
  method: Method;
  route: string;
  options?: object;
  /** The question to ask first. */
  confirm?: string;
  thenGoTo?: string;
  className?: string;
  children: ReactNode;
}

export function ActionButton({ method, route, options, confirm, thenGoTo, className = "link", children }: Props) {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  function act() {
    if (confirm && !window.confirm(confirm)) return;
    run(async () => {
      const answer = await callApi(method, route, options);
      if (thenGoTo) location.assign(thenGoTo);
      else router.refresh();
      // A removal speaks for itself, and its row may by now be another's.
      return method === "DELETE" ? undefined : answer;
    });
  }
  return (
    <>
      <button type="button" className={className} disabled={isBusy} onClick={act}>
        {children}
      </button>{" "}
      {status}
    </>
  );
}
