import { percent, signedDollars, UNKNOWN } from "@/lib/format";

/** A row's change in dollars, with its size against the baseline. */
export function Change({
  of: { change_usd, change_share },
}: {
  of: { change_usd: string | null; change_share: number | null };
}) {
  if (change_usd === null) return UNKNOWN;
  if (Number(change_usd) === 0)
    return <span className="text-muted">{change_share === null ? "No spend" : "No change"}</span>;
  return (
    <>
      {signedDollars(change_usd)}
      <span className="ml-1.5 inline-block min-w-11 text-xs text-muted">
        {change_share === null ? "from $0" : `${change_share > 0 ? "↑" : "↓"} ${percent(Math.abs(change_share))}`}
      </span>
    </>
  );
}
