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
