import { count, dollarRange, dollars, percent } from "@/lib/format";
import { type Money, usd } from "@/lib/usage/pricing/money";

export function leftOutNote(leftOut: Record<string, number>): string | undefined {
  const kinds = Object.entries(leftOut).filter(([, calls]) => calls > 0);
  return kinds.length
    ? `Calls with no known cost are left out: ${kinds.map(([kind, calls]) => `${count(calls)} ${kind}`).join(", ")}.`
    : undefined;
}

export function outsideApiNote(low: string, high = low): string | undefined {
  if (Number(low) === 0 && Number(high) === 0) return undefined;
  return `Of the saving, ${dollarRange(low, high)} lies in Claude Code or Managed Agents, which have no such setting.`;
}

/** A sentence to follow a saving, where part of it lies in traffic that lacks the setting. */
export function withinReach(saving: Money, withoutSetting: Money): string {
  if (withoutSetting <= 0n) return "";
  const part = withoutSetting < saving ? dollars(usd(saving - withoutSetting)) : "nothing";
  return ` Of that, ${part} can be had, since Claude Code and Managed Agents have no such setting.`;
}

export function fitNote(fit: { fits: boolean; logged_usd: string; simulated_usd: string; error: number | null }) {
  const costs = `${dollars(fit.simulated_usd)} where the logs show ${dollars(fit.logged_usd)}`;
  return fit.fits
    ? `The replay fits. Checked on the settings that really ran, it gives ${costs}, which is ${percent(Math.abs(fit.error ?? 0))} off.`
    : `The replay does not fit this traffic. Checked on the settings that really ran, it gives ${costs}. Something other than time breaks the cache, so take a change of TTL as a rough guide.`;
}

export const BUDGET_STEPS =
  'Once no call is pending, leave the advisor out of "tools". Keep its blocks in the history, and keep its beta header. If the history has thinking blocks, set thinking.block_binding.prefix_mismatch_behavior to "drop_block", with the beta thinking-binding-controls-2026-08-01.';
