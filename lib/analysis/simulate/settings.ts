import type { Labels } from "@/lib/usage/row";
import { loggedCaching } from "./cache-replay";
import type { Call } from "./conversation";
import type { Caching } from "./sums";

/** Undefined is a setting that the log does not show; null is one that was not set. */
export interface CallSettings {
  advisor: string | undefined;
  caching: Caching | undefined;
  max_tokens: number | null | undefined;
  max_uses: number | null | undefined;
}

export function settingsOf(call: Call): CallSettings {
  const { options } = call.labels;
  return {
    advisor: call.tariff.model ?? undefined,
    caching: loggedCaching(call),
    max_tokens: options && (options.max_tokens ?? null),
    max_uses: options && (options.max_uses ?? null),
  };
}

export const isSameSettings = (a: CallSettings, b: CallSettings) =>
  a.advisor === b.advisor && a.caching === b.caching && a.max_tokens === b.max_tokens && a.max_uses === b.max_uses;

/** The settings of a conversation that was offered the advisor, whether or not it consulted. */
export const offeredSettings = ({ options }: Labels): CallSettings | undefined =>
  options && {
    advisor: undefined,
    caching: options.caching ?? "off",
    max_tokens: options.max_tokens ?? null,
    max_uses: options.max_uses ?? null,
  };
