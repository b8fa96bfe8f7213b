import type { Series } from "./chart";

const SPEND: Series[] = [
  { field: "executor_usd", name: "Executor", colour: "executor", shape: "stack" },
  { field: "advisor_usd", name: "Advisor", colour: "advisor", shape: "stack" },
  { field: "other_usd", name: "Compaction and other", colour: "other", shape: "stack" },
];

/** The stacks of spend by role, without those that no row has. With no advisor, nothing is called an executor. */
export function spendSeries(rows: object[]): Series[] {
  const shown = SPEND.filter(
    ({ field }, index) => index === 0 || rows.some((row) => Number(row[field as keyof object])),
  );
  return shown.some(({ colour }) => colour === "advisor")
    ? shown
    : shown.with(0, { ...(shown[0] as Series), name: "Requests" });
}
