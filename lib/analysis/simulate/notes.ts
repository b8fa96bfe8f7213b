import { count, dollarRange } from "@/lib/format";

export function leftOutNote(leftOut: Record<string, number>): string | undefined {
  const kinds = Object.entries(leftOut).filter(([, calls]) => calls > 0);
  return kinds.length
    ? `Calls left out: ${kinds.map(([kind, calls]) => `${count(calls)} ${kind}`).join(", ")}.`
    : undefined;
}

export function outsideApiNote(low: string, high = low): string | undefined {
  if (Number(low) === 0 && Number(high) === 0) return undefined;
  return `Of the saving, ${dollarRange(low, high)} lies in Claude Code or Managed Agents, which have no such setting.`;
}
