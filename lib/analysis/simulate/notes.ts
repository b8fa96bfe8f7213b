import { count, dollarRange, dollars, percent } from "@/lib/format";
import { type Money, usd } from "@/lib/usage/pricing/money";

export function leftOutNote(leftOut: Record<string, number>): string | undefined {
  const kinds = Object.entries(leftOut).filter(([, calls]) => calls > 0);
  return kinds.length
    ? `Calls with no known cost are left out: ${kinds.map(([kind, calls]) => `${count(calls)} ${kind}`).join(", ")}.`
    : undefined;
}

/** What is left of a saving, or of its least and most, without the part in traffic that lacks the setting. */
export function reachNote(...ends: [saving: Money, withoutSetting: Money][]): string | undefined {
  if (ends.every(([, withoutSetting]) => withoutSetting === 0n)) return undefined;
  const [least = 0n, most = least] = ends.map(([saving, withoutSetting]) => saving - withoutSetting);
  let left = dollarRange(usd(least), usd(most));
  if (least <= 0n) left = most > 0n ? `up to ${dollars(usd(most))}` : "nothing";
  return `Without Claude Code and Managed Agents, which have no such setting, it saves ${left}.`;
}

export function fitNote(
  fit: { fits: boolean; logged_usd: string; simulated_usd: string; error: number | null },
  settings: { advice: string }[] = [],
) {
  const costs = `${dollars(fit.simulated_usd)} where the logs show ${dollars(fit.logged_usd)}`;
  if (fit.fits)
    return `The replay fits. Checked on the settings that really ran, it gives ${costs}, which is ${percent(Math.abs(fit.error ?? 0))} off.`;
  const isPromptBroken = settings.some(({ advice }) => advice === "mend");
  return isPromptBroken
    ? `These prompts cost ${dollars(fit.logged_usd)}, and would have cost ${dollars(fit.simulated_usd)} if only time had ended the cache. Until their start stops changing, take a change of TTL as a rough guide.`
    : `The replay does not fit this traffic. Checked on the settings that really ran, it gives ${costs}. Something other than time breaks the cache, so take a change of TTL as a rough guide.`;
}

export const BUDGET_STEPS =
  'Once no call is pending, leave the advisor out of "tools". Keep its blocks in the history, and keep its beta header. If the history has thinking blocks, set thinking.block_binding.prefix_mismatch_behavior to "drop_block", with the beta thinking-binding-controls-2026-08-01.';
