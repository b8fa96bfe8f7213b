import { numbers, type Parameters } from "@/db/clickhouse/parameters";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import type { Selection, TimeRange } from "@/lib/query/selection";
import { dimensionOf, isForgotten, TEAM_TAG } from "@/lib/usage/dimensions";
import type { TimedRule } from "@/lib/usage/teams";

// This SQL is about a row with `slot`, `labels` and, where one is asked about, `conversation`. "None" is the empty text.

const loggedSql = (dimension: string, parameters: Parameters) =>
  `JSONExtractString(labels, ${parameters.text(dimension)})`;

/**
 * What `teamFinder` does. A value may have several rules, so each lookup takes the first, second or later rule of
 * every value. It gives that rule's rank if it has begun, and the highest rank picks the team.
 */
function teamSql(rules: TimedRule[], parameters: Parameters): string {
  const logged = loggedSql(TEAM_TAG, parameters);
  if (rules.length === 0) return logged;
  const ranked = rules.map((rule, index) => ({ ...rule, rank: index + 1 }));
  const placed = [...groupBy(ranked, ({ dimension, value }) => JSON.stringify([dimension, value])).values()].flatMap(
    (same) => same.map((rule, place) => ({ ...rule, place })),
  );
  const ranks = [...groupBy(placed, ({ dimension, place }) => `${place} ${dimension}`).values()].map((own) => {
    const lookUp = `transform(${loggedSql(own[0].dimension, parameters)}, ${parameters.texts(own.map(({ value }) => value))}`;
    const starts = numbers(own.map(({ since }) => Math.ceil(since / QUARTER_HOUR_MS)));
    return `if(slot >= ${lookUp}, ${starts}, toUInt64(0)), ${lookUp}, ${numbers(own.map(({ rank }) => rank))}, toUInt64(0)), 0)`;
  });
  const teams = parameters.texts([null, ...rules.map(({ team }) => team)]);
  return `if(${logged} != '', ${logged}, ${teams}[1 + greatest(0, ${ranks})])`;
}

export function valueSql(dimension: string, { teamRules }: Selection, parameters: Parameters): string {
  if (dimension === "team") return teamSql(teamRules, parameters);
  return dimension === "conversation" ? "conversation" : loggedSql(dimension, parameters);
}

export function whereSql(selection: Selection, parameters: Parameters): string {
  const conditions = selection.where.map(
    ({ dimension, values }) => `${valueSql(dimension, selection, parameters)} in ${parameters.texts(values)}`,
  );
  return ["true", ...conditions].join(" and ");
}

export const slotsOf = ([start, end]: TimeRange): TimeRange => [
  Math.ceil(start / QUARTER_HOUR_MS),
  Math.ceil(end / QUARTER_HOUR_MS),
];

/** Picks one of some numbers by which of some ascending starts is the last before a column's value. */
export const byStartSql = (column: string, starts: number[], picked: number[]) =>
  `transform(roundDown(${column}, ${numbers(starts)}), ${numbers(starts)}, ${numbers(picked)}, toUInt64(0))`;

export function timeSql({ ranges, isAllTime }: Selection): string {
  if (isAllTime) return "true";
  const slots = ranges.map(slotsOf);
  if (!slots[0]) return "false";
  const [starts, ends] = [slots.map(([start]) => start), slots.map(([, end]) => end)];
  return `slot >= ${starts[0]} and slot < ${byStartSql("slot", starts, ends)}`;
}

/** What a conversation with a selected row must meet. Indexes answer it, so that most are never read. */
export function mayBeSelectedSql({ ranges, isAllTime, where }: Selection, parameters: Parameters): string {
  const slots = ranges.map(slotsOf);
  const conditions = isAllTime ? [] : [`last_slot >= ${slots[0]?.[0] ?? 0} and first_slot < ${slots.at(-1)?.[1] ?? 0}`];
  for (const { dimension, values } of where) {
    if (dimension === "conversation") conditions.push(`name in ${parameters.texts(values)}`);
    else if (dimensionOf(dimension).on === "names" && !isForgotten(dimension) && !values.includes(null))
      conditions.push(`hasAny(label_values, ${parameters.texts(values)})`);
  }
  return ["true", ...conditions].join(" and ");
}

/** For a row of `conversations`. */
export function hasSelectedRowSql(selection: Selection, parameters: Parameters): string {
  if (selection.isAllTime && selection.where.length === 0) return "true";
  const ofRows = { ...selection, where: selection.where.filter(({ dimension }) => dimension !== "conversation") };
  return `${mayBeSelectedSql(selection, parameters)} and arrayExists(
    (slot, labels) -> ${timeSql(selection)} and ${whereSql(ofRows, parameters)}, sums.slot, sums.labels)`;
}
