import { counted, dollarRange, dollars, withoutSign } from "@/lib/format";

interface Saving {
  saving_low_usd: string | null;
  saving_high_usd: string | null;
  monthly_saving_low_usd: string | null;
  monthly_saving_high_usd: string | null;
  days: number | null;
}

function amountOf(low: string, high: string) {
  const [least, most] = Number(high) > 0 ? [low, high] : [withoutSign(high), withoutSign(low)];
  return Number(least) === 0 ? `up to ${dollars(most)}` : dollarRange(least, most);
}

/** What a change would do to the cost, as a headline and what that rests on. Null where it cannot be worked out. */
export function effectOf(saving: Saving) {
  const { saving_low_usd: low, saving_high_usd: high, monthly_saving_low_usd, monthly_saving_high_usd, days } = saving;
  if (low === null || high === null) return null;
  const saves = Number(high) > 0;
  const verb = saves ? "Saves" : "Costs";
  if (!monthly_saving_low_usd || !monthly_saving_high_usd || !days)
    return { saves, headline: `${verb} ${amountOf(low, high)}`, logged: "in these undated logs" };
  return {
    saves,
    headline: `${verb} ${amountOf(monthly_saving_low_usd, monthly_saving_high_usd)} a month`,
    logged: `${amountOf(low, high)} in ${counted(days, "day")} of logs`,
  };
}
