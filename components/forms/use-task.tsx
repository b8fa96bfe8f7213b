"use client";

import { useState } from "react";
import { Badge } from "@/components/ui/badge";

export interface Outcome {
  message: string;
  failed?: true;
  changes_nothing?: boolean;
}

export const Status = ({ message, failed, changes_nothing }: Outcome) => (
  <span role={failed ? "alert" : "status"} className="min-w-0 whitespace-normal wrap-anywhere">
    <Badge tone={failed ? "bad" : changes_nothing ? "warn" : "good"}>{message}</Badge>
  </span>
);

/** Runs one request at a time, and words how it went. It is no React transition, which would hold up every link. */
export function useTask() {
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<Outcome>();
  async function run(work: () => Promise<Outcome | undefined>) {
    setOutcome(undefined);
    setBusy(true);
    try {
      setOutcome(await work());
    } catch (error) {
      setOutcome({ message: (error as Error).message, failed: true });
    }
    setBusy(false);
  }
  return { run, isBusy, outcome, status: outcome && <Status {...outcome} /> };
}
