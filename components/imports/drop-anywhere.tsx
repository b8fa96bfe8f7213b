"use client";

import { fromEvent } from "file-selector";
import { useEffect, useEffectEvent, useState } from "react";
import { useUpload } from "./uploads";

const DRAG_EVENTS = ["dragover", "dragleave", "drop"] as const;

/** Imports files that are dropped on any part of the page, which the browser would otherwise open in its place. */
export function DropAnywhere({ refusal }: { refusal?: string }) {
  const { send, isBusy } = useUpload();
  const [isOver, setOver] = useState(false);

  const onDrag = useEffectEvent((event: DragEvent) => {
    const isOnFileField = event.target instanceof HTMLInputElement && event.target.type === "file";
    if (!event.dataTransfer?.types.includes("Files") || isOnFileField) return setOver(false);
    event.preventDefault();
    if (event.type !== "dragleave" || !event.relatedTarget) setOver(event.type === "dragover");
    if (event.type === "drop" && !isBusy) send(refusal ? Promise.reject(new Error(refusal)) : fromEvent(event));
  });

  useEffect(() => {
    const listening = new AbortController();
    for (const type of DRAG_EVENTS) window.addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  if (!isOver) return null;
  return (
    <div className="pointer-events-none fixed inset-2 z-50 flex items-end justify-center rounded-xl border-2 border-dashed border-link bg-link/5 p-6">
      <p className="rounded-lg border border-line bg-card px-4 py-2 font-medium">
        {refusal ?? (isBusy ? "Wait for the upload under way to end." : "Drop to import logs, scores or a cost report")}
      </p>
    </div>
  );
}
