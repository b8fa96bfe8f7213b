import { firstDaysIn, utcDay } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { counted, dayName, dollars, periodName, sentences } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import type { BilledRow } from "@/lib/query/settings-store";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import { type Money, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";

/** One row of a cost report. An amount that the report lacks is null. */
export interface Charge {
  day: string;
  /** "" where the report covers the whole organisation. */
  workspace: string;
  model: string | null;
  list: Money | null;
  charged: Money | null;
  /** Set for a product that no log can explain, such as chat. */
  product?: string;
  fetched?: true;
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

/** A report has no row for a day without spend. This stands for it, so that the day counts as covered. */
export const noCharge = (day: string, { workspace, fetched }: Pick<Charge, "workspace" | "fetched">): Charge => ({
  day,
  workspace,
  fetched,
  model: null,
  list: 0n,
  charged: 0n,
});

function rowsOf(charges: Charge[]): BilledRow[] {
  const named = charges.map((charge) => ({ ...charge, model: charge.model ? billedModelId(charge.model) : "" }));
  return [
    ...groupBy(named, ({ day, workspace, model, product }) =>
      JSON.stringify([day, workspace, model, product]),
    ).values(),
  ].map((same) => ({
    day: same[0].day,
    workspace: same[0].workspace,
    model: same[0].model,
    product: same[0].product ?? "",
    fetched: same[0].fetched ?? false,
    list_usd: usdOrNull(
      sumIfKnown(
        same.map((charge) => ({ ...charge, list: charge.list ?? charge.charged })),
        "list",
      ),
    ),
    charged_usd: usdOrNull(sumIfKnown(same, "charged")),
  }));
}

/** A report covers every day from its first to its last. A row dated after today covers only its own. */
export async function storeCharges({ settings, usage }: Ledger, given: Charge[], note?: string) {
  const forgotten = await usage.forgotten();
  const charges = given.map((charge) => ({ ...charge, workspace: forgotten.aliased("workspace", charge.workspace) }));
  const rows = rowsOf(charges);
  const all = [...new Set(rows.map((row) => row.day))].sort();
  const ahead = all.filter((day) => day > utcDay(Date.now()));
  const listed = ahead.length < all.length ? all.slice(0, all.length - ahead.length) : all.slice(0, 1);
  const [from, to] = [listed[0] as string, listed.at(-1) as string];
  const days = firstDaysIn(from, to, "day");
  const quiet = days.filter((day) => !listed.includes(day)).map((day) => noCharge(day, charges[0] as Charge));
  await settings.replaceBilled(rows, rowsOf(quiet));
  const billed_usd = usd(sumMoney(charges, (charge) => charge.list ?? charge.charged));
  return {
    message: sentences(
      `Stored ${dollars(billed_usd)} billed over ${counted(days.length, "day")}, ${periodName(from, to)}.`,
      ahead.length > 0 &&
        `Some rows are dated after today, from ${dayName(ahead[0] as string, true)}. Check their dates.`,
      note,
    ),
    from,
    to,
    days: days.length,
    billed_usd,
    rows,
  };
}

/** What the audit log keeps of a stored report. */
export const billDetails = ({ from, to, billed_usd }: Awaited<ReturnType<typeof storeCharges>>) => ({
  from,
  to,
  billed_usd,
});
