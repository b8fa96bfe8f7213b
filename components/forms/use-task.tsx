"use client";

import { useState, useTransition } from "react";
import { Badge } from "@/components/ui/badge";

/** Runs one request at a time, and words how it went. */
export function useTask() {
  const [isBusy, startTransition] = useTransition();
  const [outcome, setOutcome] = useState<{ message: string; failed?: true }>();
  function run(work: () => Promise<string | undefined>) {
    setOutcome(undefined);
    startTransition(async () => {
      try {
        const message = await work();
        if (message) setOutcome({ message });
      } catch (error) {
        setOutcome({ message: (error as Error).message, failed: true });
      }
    });
  }
  const status = outcome && !isBusy && (
    <span role={outcome.failed ? "alert" : "status"} className="min-w-0 wrap-anywhere">
      <Badge tone={outcome.failed ? "bad" : "good"}>{outcome.message}</Badge>
    </span>
  );
  return { run, isBusy, status };
}
