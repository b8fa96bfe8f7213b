"use client";

import { useRouter } from "next/navigation";
import { useEffect, useRef, useSyncExternalStore } from "react";
import { callApi, optionsOf } from "@/components/forms/call-api";
import { FormField, Problems, sortOutcome } from "@/components/forms/form-field";
import { type Outcome, Status } from "@/components/forms/use-task";
import { queryWindows } from "@/lib/admin/bill/windows";
import { utcDay } from "@/lib/calendar";
import { periodName } from "@/lib/format";

interface Fetch {
  running?: { period: string; done: number; total: number; cancel(): void };
  outcome?: Outcome;
}

// Kept outside React, so that a fetch goes on while other pages are read, and is still there on the way back.
const IDLE: Fetch = {};
let current = IDLE;
const listeners = new Set<() => void>();

function show(next: Fetch) {
  current = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Asks for a month at a time. Each is stored whole, so a fetch that stops keeps the months before. */
async function fetchBill(from: string, to: string) {
  const today = utcDay(Date.now());
  const windows = queryWindows(from, to < today ? to : today);
  const stop = new AbortController();
  let stored: string | undefined;
  try {
    for (const [done, days] of windows.entries()) {
      show({
        running: { period: periodName(days.from, days.to), done, total: windows.length, cancel: () => stop.abort() },
      });
      await callApi("POST", "/bill/fetch", days, undefined, stop.signal);
      stored = `Stored the bill for ${periodName(from, days.to)}.`;
    }
    show({ outcome: { message: stored as string } });
  } catch (error) {
    const why = stop.signal.aborted ? "Cancelled. The days under way may still arrive." : (error as Error).message;
    show({ outcome: { message: stored ? `${stored} Then: ${why}` : why, failed: true } });
  }
}

export function BillFetch() {
  const router = useRouter();
  const { running, outcome } = useSyncExternalStore(
    subscribe,
    () => current,
    () => IDLE,
  );
  const form = useRef<HTMLFormElement>(null);
  const { problems, rest } = sortOutcome(outcome, form.current);
  useEffect(() => {
    if (outcome) router.refresh();
  }, [outcome, router]);
  return (
    <form
      ref={form}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        const { from, to } = optionsOf(event.currentTarget);
        fetchBill(String(from), String(to));
      }}
    >
      <div className="grid items-start gap-3 sm:grid-cols-2">
        <Problems value={problems}>
          <FormField label="From (UTC)" type="date" name="from" min="2000-01-01" max="2199-12-31" required />
          <FormField label="To (UTC)" type="date" name="to" min="2000-01-01" max="2199-12-31" required />
        </Problems>
      </div>
      <div className="flex flex-wrap items-center gap-3">
        <button type="submit" className="button button-primary" disabled={Boolean(running)}>
          Fetch
        </button>
        {running && (
          <>
            <button type="button" className="button" onClick={running.cancel}>
              Cancel
            </button>
            <span role="status" className="text-muted">
              Fetching {running.period} ({running.done + 1} of {running.total})…
            </span>
          </>
        )}
        {rest && <Status {...rest} />}
      </div>
    </form>
  );
}
