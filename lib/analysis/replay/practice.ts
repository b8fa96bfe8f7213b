import { UNNAMED_TOOL } from "@/lib/usage/tools";
import type { Conversation, Pass } from "./conversation";

/** Anthropic advises a call before the first write, and one more before finishing. */
export interface Practice {
  before: boolean;
  after: boolean;
  firstWrite: Pass;
}

/** A conversation that asked for a tool this recently may yet consult, so it is not judged. */
const RUNNING_MS = 3_600_000;

const isRunning = (last: Pass | undefined) =>
  last?.record.continuesTurn && last.time !== null && Math.abs(Date.now() - last.time) < RUNNING_MS;

/** Undefined where the conversation wrote nothing or is still running, and "unknown" where it called tools that its log does not name. */
export function practiceOf({ passes, calls }: Conversation, writeTools: string[]): Practice | "unknown" | undefined {
  if (isRunning(passes.at(-1))) return undefined;
  const writes = ({ record }: Pass) => record.tools?.some((tool) => writeTools.includes(tool));
  const [first, last] = [passes.find(writes), passes.findLast(writes)];
  if (!first || !last) return passes.some(({ record }) => record.tools?.[0] === UNNAMED_TOOL) ? "unknown" : undefined;
  return {
    before: calls.some(({ record, step }) => record === first.record || step < first.step),
    after: calls.some(({ record, step }) => record !== last.record && step > last.step),
    firstWrite: first,
  };
}

/** How many conversations wrote, and when those consulted. */
export class PracticeCounts {
  writing = 0;
  before = 0;
  after = 0;
  neither = 0;
  unknown = 0;

  add(practice: ReturnType<typeof practiceOf>) {
    if (practice === "unknown") this.unknown++;
    if (typeof practice !== "object") return;
    this.writing++;
    if (practice.before) this.before++;
    if (practice.after) this.after++;
    if (!practice.before && !practice.after) this.neither++;
  }
}
