import { percent, signedDollars, UNKNOWN } from "@/lib/format";

/** A row's change in dollars, with its size against the baseline. */
export function Change({
  of: { change_usd, change_share },
}: {
  of: { change_usd: string | null; change_share: number | null };
}) {
  if (change_usd === null) return UNKNOWN;
  if (Number(change_usd) === 0)
    return (
      <span className="whitespace-normal text-muted">
        {change_share === null ? "None in either period" : "No change"}
      </span>
    );
  return (
    <>
      {signedDollars(change_usd)}
      <span className="block min-w-11 sm:ml-1.5 sm:inline-block text-xs text-muted">
        {change_share === null ? "from $0" : `${change_share > 0 ? "↑" : "↓"} ${percent(Math.abs(change_share))}`}
      </span>
    </>
  );
}
