// The sentences that pages and commands share.

import type { Range } from "@/lib/analysis/replay";
import { count, dollarRange, dollars, percent, periodName, withoutSign } from "@/lib/format";
import { usd } from "@/lib/usage/pricing/money";

export const NO_QUALITY = "It replays cost only, and does not predict the quality of the answers.";

function amountOf(low: string, high: string) {
  const [least, most] = Number(high) > 0 ? [low, high] : [withoutSign(high), withoutSign(low)];
  return Number(least) <= 0 && Number(most) > 0 ? `up to ${dollars(most)}` : dollarRange(least, most);
}

/** As in "would have saved $3.10". */
export function wouldHave([least, most]: Range): string {
  if (least === 0n && most === 0n) return "would not have changed the cost";
  if (least < 0n && most > 0n)
    return `could have saved up to ${dollars(usd(most))} or cost up to ${dollars(usd(-least))} more`;
  const amount = amountOf(usd(least), usd(most));
  return most > 0n ? `would have saved ${amount}` : `would have cost ${amount} more`;
}

interface Saving {
  saving_low_usd: string | null;
  saving_high_usd: string | null;
  monthly_saving_low_usd?: string | null;
  monthly_saving_high_usd?: string | null;
}

/** What a change does to the cost: in a month where that is known, and in the window. Null where it cannot be worked out. */
export function effectOf({
  saving_low_usd: low,
  saving_high_usd: high,
  monthly_saving_low_usd,
  monthly_saving_high_usd,
}: Saving) {
  if (low === null || high === null) return null;
  const [saves, logged] = [
    Number(high) > 0 || Number(low) === 0,
    Number(low) || Number(high) ? amountOf(low, high) : dollars("0"),
  ];
  const monthly =
    monthly_saving_low_usd && monthly_saving_high_usd && amountOf(monthly_saving_low_usd, monthly_saving_high_usd);
  const headline = monthly
    ? `${saves ? "Saves" : "Costs"} ${monthly} a month`
    : `Would have ${saves ? `saved ${logged}` : `cost ${logged} more`}`;
  return { saves, headline, logged, isMonthly: Boolean(monthly) };
}

export const STATE_NAMES = {
  open: "Open",
  done: "Done",
  too_small: "Too small to matter",
  set_aside: "Set aside",
  ruled_out: "Scored worse",
};

export function leftOutNote(leftOut: Record<string, number>): string | undefined {
  const kinds = Object.entries(leftOut).filter(([, calls]) => calls > 0);
  return kinds.length
    ? `Calls with no known cost are left out: ${kinds.map(([kind, calls]) => `${count(calls)} ${kind}`).join(", ")}.`
    : undefined;
}

/** What is left of a saving without the part in traffic that lacks the setting. */
export function reachNote(saving: Range, withoutSetting: Range): string | undefined {
  if (saving[1] <= 0n || withoutSetting.every((end) => end === 0n)) return undefined;
  const [least, most] = [saving[0] - withoutSetting[0], saving[1] - withoutSetting[1]];
  return `Without Claude Code and Managed Agents, which have no such setting, it saves ${most > 0n ? amountOf(usd(least), usd(most)) : "nothing"}.`;
}

export function fitNote(
  fit: { fits: boolean; logged_usd: string; simulated_usd: string; error: number | null },
  settings: { advice: string }[] = [],
) {
  const costs = `${dollars(fit.simulated_usd)} where the logs show ${dollars(fit.logged_usd)}`;
  if (fit.fits)
    return `The replay fits. Checked on the settings that really ran, it gives ${costs}, which is ${percent(Math.abs(fit.error ?? 0))} off.`;
  return settings.some(({ advice }) => advice === "mend")
    ? `These prompts cost ${dollars(fit.logged_usd)}, and would have cost ${dollars(fit.simulated_usd)} if only time had ended the cache.`
    : `The replay does not fit this traffic. Checked on the settings that really ran, it gives ${costs}. Something other than time breaks the cache, so take a change of TTL as a rough guide.`;
}

/** What a card's dollars stand for: all of its sure free wins, or else its first step. */
export function cardTitle(steps: { type: string; is_guess: boolean; title: string }[]): string {
  const sure = steps.filter((step) => step.type === "free_win" && !step.is_guess);
  const named =
    sure.length > 0 ? steps.filter((step) => step.type === "fault" || sure.includes(step)) : steps.slice(0, 1);
  return [...new Set(named.map(({ title }) => title))].join(". ");
}

export const windowName = ({ from, to }: { from: string | null; to: string | null }) =>
  from ? periodName(from, to) : "these logs";
