"use client";

import { History } from "lucide-react";
import { useRouter } from "next/navigation";
import { callApi } from "@/components/forms/call-api";
import { useTask } from "@/components/forms/use-task";

export function ImportHistory() {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  const start = () =>
    run(async () => {
      const answer = await callApi("POST", "/claude-code-history");
      router.refresh();
      return answer;
    });
  return (
    <div className="flex flex-wrap items-center gap-3">
      <button type="button" className="button button-primary" disabled={isBusy} onClick={start}>
        <History aria-hidden className="size-4" />
        {isBusy ? "Importing…" : "Import this machine's history"}
      </button>
      {status}
    </div>
  );
}
