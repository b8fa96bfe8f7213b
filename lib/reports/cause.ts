// Why spend changed, in the words that follow the size of the change.

import type { Driver } from "@/lib/analysis/compare/drivers";
import { type Factor, mainFactor, type Split, splitChange, type Usage, usageOf } from "@/lib/analysis/compare/factors";
import { onsetOf } from "@/lib/analysis/compare/onset";
import { causeName, driverName, eventOf } from "@/lib/analysis/compare/wording";
import { OWNER_DIMENSIONS } from "@/lib/analysis/replay";
import { addDays, daysFromTo, firstDaysIn } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { dayName, dimensionName, dollars, withoutSign } from "@/lib/format";
import { type Entry, loadEntries } from "@/lib/query/entries";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { type Filter, filterText, narrowed, type Query } from "@/lib/query/query";
import { rankGroups } from "@/lib/query/ranking";
import type { Sides } from "@/lib/query/sides";
import { isPersonOrTag, TEAM_TAG } from "@/lib/usage/dimensions";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";

const MOST_DAYS_SEARCHED = 400;
/** A driver with less of the change than this is not the story. */
const MOST_OF_IT = 0.5;
/** A label explains a change if the traffic without it moved by less than this share of it. */
const LITTLE_OF_IT = 0.25;
/** A smaller change is no news. */
export const STEADY = 0.05;

/** Where a filter fixes the team, that is the name of all its traffic. */
export function nameOf({ filter }: Driver, { current }: Sides, isAlone: boolean): string {
  const fixed = OWNER_DIMENSIONS.flatMap((name) => {
    const own = current.filter.filter((one) => (one.name === TEAM_TAG ? "team" : one.name) === name);
    return own.length === 1 && own[0]?.value ? own : [];
  });
  const isNameless = filter.at(-1)?.name === "source";
  return driverName(isNameless && isAlone ? [fixed[0] ?? filter.at(-1)].flatMap((one) => one ?? []) : filter);
}

/** The day on which a driver's main factor changed, and its usage on either side of that day. */
async function onsetFor(ledger: Ledger, { baseline, current }: Sides, driver: Driver) {
  const dated = await datedDays(ledger, current.tz);
  if (!dated || !baseline.from || !current.to) return null;
  const from = baseline.from > dated.from ? baseline.from : dated.from;
  const to = current.to < dated.to ? current.to : dated.to;
  if (from >= to || daysFromTo(from, to) > MOST_DAYS_SEARCHED) return null;
  const entries = await loadEntries(ledger, { ...narrowed(current, driver.filter), from, to }, { grain: "day" });
  const byDay = groupBy(entries, (entry) => entry.day);
  const days = firstDaysIn(from, to, "day").map((one) => ({ day: one, usage: usageOf(byDay.get(one) ?? []) }));
  const since = onsetOf(days, driver.factor, driver.change > 0n);
  const isLater = (entry: Entry) => (entry.day as string) >= (since as string);
  return since ? { since, before: entries.filter((one) => !isLater(one)), after: entries.filter(isLater) } : null;
}

const costIn = (entries: Entry[]) => sumMoney(entries, ({ cost }) => cost);

/** How far one factor moved some traffic's cost, as a share of what that would otherwise have been. */
function effectOf(factor: Factor, before: Usage, after: Usage): number {
  const split = splitChange(before, after);
  return shareOf(split[factor], before.cost + (factor === "volume" ? 0n : split.volume)) ?? 0;
}

const without = (whole: Usage, part: Usage) =>
  Object.fromEntries(Object.entries(whole).map(([name, sum]) => [name, sum - part[name as keyof Usage]])) as Usage;

/** The person or the tag, such as a customer or a release, without whose traffic a driver would hardly have changed. */
async function labelBehind(
  ledger: Ledger,
  sides: Sides,
  { factor, before, after }: Driver,
): Promise<Filter | undefined> {
  const [earlier, later] = [usageOf(before), usageOf(after)];
  const effect = Math.abs(effectOf(factor, earlier, later));
  if (effect < STEADY) return undefined;
  for (const { name } of await ledger.usage.dimensions()) {
    const isOpen = sides.current.filter.every((one) => one.name !== name);
    if (!isOpen || !isPersonOrTag(name)) continue;
    const wanted = {
      order: "change" as const,
      isAscending: later.cost < earlier.cost && factor === "volume",
      sides,
      limit: 1,
    };
    const value = (await rankGroups(ledger, sides.current, [name], wanted)).groups[0]?.[0];
    if (!value) continue;
    const restOf = async (side: Query, whole: Usage) =>
      without(whole, usageOf(await loadEntries(ledger, narrowed(side, [{ name, value }]))));
    const [restBefore, restAfter] = [await restOf(sides.baseline, earlier), await restOf(sides.current, later)];
    if (restBefore.cost > 0n && Math.abs(effectOf(factor, restBefore, restAfter)) <= LITTLE_OF_IT * effect)
      return { name, value };
  }
  return undefined;
}

/** The hour that holds most of a rise, if the baseline had no such hour. */
async function hourBehind(ledger: Ledger, { baseline, current }: Sides, change: Money) {
  async function peakOf(query: Query) {
    const value = (await rankGroups(ledger, query, ["hour"], { limit: 1 })).groups[0]?.[0];
    return { value, cost: value ? costIn(await loadEntries(ledger, narrowed(query, [{ name: "hour", value }]))) : 0n };
  }
  const peak = await peakOf(current);
  return (shareOf(peak.cost - (await peakOf(baseline)).cost, change) ?? 0) >= MOST_OF_IT ? peak.value : undefined;
}

const within = ({ baseline, current }: Sides, filter: Filter[]): Sides => ({
  baseline: narrowed(baseline, filter),
  current: narrowed(current, filter),
});

/** As on a holiday: every driver moved the same way for the same reason, and the others at least half as far as the largest. */
function isEveryone([main, ...others]: Driver[]): boolean {
  if (!main || others.length === 0) return false;
  const movedBy = (some: Driver[]) =>
    shareOf(
      sumMoney(some, ({ change }) => change),
      sumMoney(some, ({ before }) => costIn(before)),
    ) ?? 0;
  const isAlike = others.every(({ factor, change }) => factor === main.factor && change > 0n === main.change > 0n);
  return isAlike && movedBy([main]) !== 0 && movedBy(others) / movedBy([main]) >= MOST_OF_IT;
}

const moveOf = (driver: Driver, sides: Sides) =>
  `${nameOf(driver, sides, false)} ${driver.change > 0n ? "rose" : "fell"} by ${dollars(withoutSign(usd(driver.change)))}`;

/** The largest rise and the largest fall, where they hide each other in the total. */
export function cancellingIn(drivers: Driver[], sides: Sides, baseline: Money): string | undefined {
  const [first] = drivers;
  const second = first && drivers.find(({ change }) => change > 0n !== first.change > 0n);
  const isLarge = second && Math.abs(shareOf(second.change, baseline) ?? 0) >= STEADY;
  return first && isLarge ? `${moveOf(first, sides)} and ${moveOf(second, sides)}` : undefined;
}

async function eventFor(ledger: Ledger, sides: Sides, main: Driver, name: string) {
  const { factor, change } = main;
  const own = within(sides, main.filter);
  const onset = await onsetFor(ledger, sides, main);
  const { before, after } = onset ?? main;
  const longAgo = own.baseline.from && { ...own.baseline, from: undefined, to: addDays(own.baseline.from, -1) };
  const isBack = before.length === 0 && Boolean(longAgo && (await loadEntries(ledger, longAgo)).length > 0);
  const event = eventOf(name, factor, change > 0n, usageOf(before), usageOf(after), isBack);
  // The filter of such a driver also selects traffic that another has taken.
  const label = main.without.length > 0 ? undefined : await labelBehind(ledger, own, main);
  const isFlood = factor === "volume" && change > 0n && main.before.length > 0 && main.without.length === 0;
  const hour = isFlood && (await hourBehind(ledger, within(own, label ? [label] : []), change));
  const when = hour
    ? ` in the hour from ${hour.slice(11)} on ${dayName(hour.slice(0, 10))}`
    : onset
      ? ` ${event.preposition} ${dayName(onset.since)}`
      : "";
  const whose =
    label &&
    `, ${factor === "volume" ? "mostly for" : "with"} ${label.name === "user" ? "" : `${dimensionName(label.name)} `}${label.value}`;
  return { text: event.text + when + (whose ?? ""), since: hour ? hour.slice(0, 10) : (onset?.since ?? null) };
}

/** What happened: the driver that made most of the change, or else the factor that did. */
export async function causeOf(ledger: Ledger, sides: Sides, drivers: Driver[], split: Split, change: Money) {
  const main = drivers.find((driver) => driver.change > 0n === change > 0n);
  if (!main || change === 0n) return null;
  const name = nameOf(main, sides, drivers.length === 1);
  const ofFilters = JSON.stringify(sides.baseline.filter) !== JSON.stringify(sides.current.filter);
  const ofAll = { since: null as string | null, factor: mainFactor(split), filter: [] as string[] };
  if (!ofFilters && main.factor === "volume" && isEveryone(drivers))
    return { ...ofAll, text: `everyone made ${causeName("volume", change > 0n)}`, is_event: true };
  const opposite = drivers.find((driver) => driver.change > 0n !== change > 0n);
  const isOffset = opposite && !ofFilters && -(shareOf(opposite.change, main.change) ?? 0) >= MOST_OF_IT;
  const despite = isOffset ? `, while ${moveOf(opposite, sides)}` : "";
  if (ofFilters || (shareOf(main.change, change) ?? 0) < MOST_OF_IT) {
    const largest = ofFilters ? "" : despite || `, with the largest change in ${name}`;
    return { ...ofAll, text: `mostly from ${causeName(ofAll.factor, change > 0n)}${largest}`, is_event: false };
  }
  const { text, since } = await eventFor(ledger, sides, main, name);
  return { text: text + despite, is_event: true, since, factor: main.factor, filter: main.filter.map(filterText) };
}

export const withCause = (opening: string, cause: { text: string; is_event: boolean } | null) =>
  cause ? `${opening}${cause.is_event ? ":" : ","} ${cause.text}.` : `${opening}.`;
