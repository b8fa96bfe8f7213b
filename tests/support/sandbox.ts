import { expect, onTestFinished, vi } from "vitest";
import { createSandbox } from "./processes";

/** One that lasts for the current test. */
export function sandbox(options = {}) {
  const created = createSandbox(options);
  onTestFinished(created.remove);
  return created;
}

/** Stops this process's clock at a moment, for the current test. */
export function pretendItIs(now) {
  vi.useFakeTimers({ toFake: ["Date"], now });
  onTestFinished(() => void vi.useRealTimers());
}

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });
