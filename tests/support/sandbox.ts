import { expect, onTestFinished } from "vitest";
import { createSandbox } from "./processes";

/** One that lasts for the current test. */
export function sandbox() {
  const created = createSandbox();
  onTestFinished(created.remove);
  return created;
}

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });
