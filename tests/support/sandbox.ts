import { expect, onTestFinished, vi } from "vitest";
import { runInProcess } from "./in-process";
import { createSandbox } from "./processes";

/** One that lasts for the current test. With `spawns`, each command is a process, for tests that are about that. */
export function sandbox({ spawns = false, ...options } = {}) {
  const created = createSandbox({ ...options, runInProcess: spawns ? undefined : runInProcess });
  onTestFinished(created.remove);
  return created;
}

/** Stops this process's clock at a moment, for the current test. */
export function pretendItIs(now) {
  vi.useFakeTimers({ toFake: ["Date"], now });
  onTestFinished(() => void vi.useRealTimers());
}

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });
