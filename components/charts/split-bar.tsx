/** A bar of parts, each as wide as its share of `whole`. The figures stand beside it, so it is only decoration. */
export function SplitBar({
  parts,
  whole,
}: {
  parts: Record<string, string | number | null>;
  whole: string | number | null;
}) {
  return (
    <span aria-hidden className="flex h-1.5 w-full overflow-hidden rounded-full bg-well">
      {Object.entries(parts).map(([colour, amount]) => (
        <span
          key={colour}
          style={{ width: `${(100 * Number(amount)) / (Number(whole) || 1)}%`, background: `var(--color-${colour})` }}
        />
      ))}
    </span>
  );
}

type Spend = Record<"cost_usd" | "executor_usd" | "advisor_usd" | "other_usd", string | null>;

/** The cost that fills a bar. Leave out the row that has no value: it often dwarfs the others. */
export const scaleOf = (rows: Spend[]) => Math.max(0, ...rows.map((row) => Number(row.cost_usd)));

/** A row that is off the scale gets no bar. */
export const SpendBar = ({ of: row, whole }: { of: Spend; whole: number }) =>
  Number(row.cost_usd) <= whole && (
    <span className="mt-1.5 block">
      <SplitBar whole={whole} parts={{ executor: row.executor_usd, advisor: row.advisor_usd, other: row.other_usd }} />
    </span>
  );
