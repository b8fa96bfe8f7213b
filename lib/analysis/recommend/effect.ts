import { dollarRange, dollars, withoutSign } from "@/lib/format";

/** What a change would have done to the period's cost. Null where that cannot be computed. */
export function effectOf({
  saving_low_usd: low,
  saving_high_usd: high,
}: {
  saving_low_usd: string | null;
  saving_high_usd: string | null;
}) {
  if (low === null || high === null) return null;
  const saves = Number(high) > 0;
  const [least, most] = saves ? [low, high] : [withoutSign(high), withoutSign(low)];
  return {
    verb: saves ? "Saves" : "Costs",
    amount: Number(least) === 0 ? `up to ${dollars(most)}` : dollarRange(least, most),
  };
}
