import { addDays } from "@/lib/calendar";
import { dimensionName, listed, percent } from "@/lib/format";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { type Filter, narrowed, type Query } from "@/lib/query/query";
import { rankGroups } from "@/lib/query/ranking";
import { isPersonOrTag } from "@/lib/usage/dimensions";
import { shareOf, sumMoney } from "@/lib/usage/pricing/money";

const USUAL_DAYS = 7;

/**
 * The conversation, person, tag and hour that stand out in some days. One does if it had half of their spend, and for a
 * person or a tag also twice its share of the week before.
 */
async function standoutsIn(ledger: Ledger, query: Query & { from: string }) {
  const costOf = async (some: Query) => sumMoney(await loadEntries(ledger, some), ({ cost }) => cost);
  const shareIn = async (some: Query, one: Filter) =>
    shareOf(await costOf(narrowed(some, [one])), await costOf(some)) ?? 0;
  const before = { ...query, from: addDays(query.from, -USUAL_DAYS), to: addDays(query.from, -1) };
  const labels = (await ledger.usage.dimensions()).map(({ name }) => name).filter(isPersonOrTag);
  const found: (Filter & { value: string; share: number })[] = [];
  for (const name of ["conversation", ...labels, "hour"]) {
    if (query.filter.some((one) => one.name === name)) continue;
    const value = (await rankGroups(ledger, query, [name], { limit: 1 })).groups[0]?.[0];
    const share = value ? await shareIn(query, { name, value }) : 0;
    const isUsual = async () =>
      labels.includes(name) && share < 2 * (await shareIn(before, { name, value: value ?? null }));
    if (value && share >= 0.5 && !(await isUsual())) found.push({ name, value, share });
  }
  return found;
}

const nameOf = ({ name, value }: Filter & { value: string }, tz: string) =>
  name === "hour"
    ? `the hour from ${value.slice(11)} ${tz}`
    : `the ${name === "user" ? "person" : dimensionName(name)} ${value}`;

/** As in "Most of it: the customer acme (82%) and the hour from 14:00 UTC (75%)." */
export async function standoutSentence(ledger: Ledger, query: Query & { from: string }, opening: string) {
  const found = await standoutsIn(ledger, query);
  return (
    found.length > 0 && `${opening}: ${listed(found.map((one) => `${nameOf(one, query.tz)} (${percent(one.share)})`))}.`
  );
}
