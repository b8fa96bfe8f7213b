import { groupBy } from "@/lib/collections";
import { counted, dollars, periodName } from "@/lib/format";
import type { SettingsStore } from "@/lib/query/settings-store";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import { type Money, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";

/** One row of a cost report. An amount that the report lacks is null. */
export interface Charge {
  day: string;
  model: string | null;
  list: Money | null;
  charged: Money | null;
}

/** An id, or a display name such as "Claude Haiku 4.5". Before version 4, ids put the number first. */
export function billedModelId(name: string): string {
  const [, family, version] = /^(?:claude\s+)?(?!claude)([a-z]+)\s+(\d+(?:[.,]\d+)?)(?:\s.*)?$/i.exec(name) ?? [];
  if (!family || !version)
    return normalizeModelId(name.replace(/^(claude\s+\d\S*\s+\w+).*/i, "$1").replace(/(?<=^claude.*)\s+/gi, "-"));
  const number = version.replace(",", ".");
  return normalizeModelId(Number(number) < 4 ? `claude-${number}-${family}` : `claude-${family}-${number}`);
}

function sumIfKnown(charges: Charge[], amount: "list" | "charged"): Money | null {
  return charges.some((charge) => charge[amount] === null) ? null : sumMoney(charges, (charge) => charge[amount]);
}

/** `days` are all that the report covers, with or without charges. */
export async function storeCharges(settings: SettingsStore, days: string[], charges: Charge[]) {
  const named = charges.map((charge) => ({ ...charge, model: charge.model ? billedModelId(charge.model) : "" }));
  const rows = [...groupBy(named, ({ day, model }) => `${day} ${model}`).values()].map((same) => ({
    day: same[0].day,
    model: same[0].model,
    list_usd: usdOrNull(
      sumIfKnown(
        same.map((charge) => ({ ...charge, list: charge.list ?? charge.charged })),
        "list",
      ),
    ),
    charged_usd: usdOrNull(sumIfKnown(same, "charged")),
  }));
  await settings.replaceBilledDays(days, rows);
  const sorted = days.toSorted();
  const [from, to] = [sorted[0] as string, sorted.at(-1) as string];
  const billed_usd = usd(sumMoney(charges, (charge) => charge.list ?? charge.charged));
  return {
    message: `Stored ${dollars(billed_usd)} billed over ${counted(days.length, "day")}, ${periodName(from, to)}.`,
    from,
    to,
    days: days.length,
    billed_usd,
    rows,
  };
}
