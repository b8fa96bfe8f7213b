import { numbers, type Parameters } from "@/db/clickhouse/parameters";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { groupBy, memoized } from "@/lib/collections";
import type { Selection, TimeRange } from "@/lib/query/selection";
import { dimensionOf, isForgotten, TEAM_TAG } from "@/lib/usage/dimensions";
import type { TimedRule } from "@/lib/usage/teams";
import { mergesIn } from "@/lib/usage/teams";

// This SQL is about a row with `slot`, its labels and, where one is asked about, `conversation`. "None" is the empty text.

/** How a table gives a row's value of a dimension. */
type LoggedSql = (dimension: string, parameters: Parameters) => string;

const inMaps: LoggedSql = (dimension, parameters) =>
  `${dimensionOf(dimension).on === "names" ? "names" : "traits"}[${parameters.text(dimension)}]`;
/** The rollup has few different sets of labels, and keeps each as JSON in its key. */
export const inRollup: LoggedSql = (dimension, parameters) =>
  `JSONExtractString(labels, ${parameters.text(dimension)})`;

/** A value may have several rules, so each lookup holds the first, second or later rule of every value. */
const lookupsOf = memoized((rules: TimedRule[]) => {
  const ranked = rules.map((rule, index) => ({ ...rule, rank: index + 1 }));
  const placed = [...groupBy(ranked, ({ dimension, value }) => `${dimension}=${value}`).values()].flatMap((same) =>
    same.map((rule, place) => ({ ...rule, place })),
  );
  return [...groupBy(placed, ({ dimension, place }) => `${place} ${dimension}`).values()];
});

/** What `teamFinder` does. Each lookup gives its rule's rank if that has begun, and the highest rank picks the team. */
function teamSql(rules: TimedRule[], parameters: Parameters, loggedSql: LoggedSql): string {
  const logged = loggedSql(TEAM_TAG, parameters);
  if (rules.length === 0) return logged;
  const ranks = lookupsOf(rules).map((own) => {
    const lookUp = (results: number[]) =>
      `transform(${loggedSql(own[0].dimension, parameters)}, ${parameters.texts(own.map(({ value }) => value))}, ${parameters.numbers(results)}, toUInt64(0))`;
    const rank = lookUp(own.map((rule) => rule.rank));
    if (own.every(({ since }) => since === 0)) return rank;
    return `if(slot >= ${lookUp(own.map(({ since }) => Math.ceil(since / QUARTER_HOUR_MS)))}, ${rank}, 0)`;
  });
  const teams = parameters.texts([null, ...rules.map(({ team }) => team)]);
  const merges = mergesIn(rules);
  const merged =
    merges.size > 0
      ? `transform(${logged}, ${parameters.texts([...merges.keys()])}, ${parameters.texts([...merges.values()])})`
      : logged;
  return `if(${logged} != '', ${merged}, ${teams}[1 + greatest(0, ${ranks})])`;
}

export function valueSql(
  dimension: string,
  { teamRules }: Selection,
  parameters: Parameters,
  loggedSql = inMaps,
): string {
  if (dimension === "team") return teamSql(teamRules, parameters, loggedSql);
  return dimension === "conversation" ? "conversation" : loggedSql(dimension, parameters);
}

export function whereSql(selection: Selection, parameters: Parameters, loggedSql = inMaps): string {
  const conditions = selection.where.map(
    ({ dimension, values }) =>
      `${valueSql(dimension, selection, parameters, loggedSql)} in ${parameters.texts(values)}`,
  );
  return ["true", ...conditions].join(" and ");
}

export const slotsOf = ([start, end]: TimeRange): TimeRange => [
  Math.ceil(start / QUARTER_HOUR_MS),
  Math.ceil(end / QUARTER_HOUR_MS),
];

/**
 * SQL for `picked[i]`, where `starts[i]` is the last of the ascending starts at or below the column's value. With
 * starts [0, 10] and picked [7, 8], a value of 12 gives 8.
 */
export const byStartSql = (column: string, starts: number[], picked: number[]) =>
  `transform(roundDown(${column}, ${numbers(starts)}), ${numbers(starts)}, ${numbers(picked)}, toUInt64(0))`;

export function timeSql({ ranges, isAllTime }: Selection): string {
  if (isAllTime) return "true";
  const slots = ranges.map(slotsOf);
  if (!slots[0]) return "false";
  const [starts, ends] = [slots.map(([start]) => start), slots.map(([, end]) => end)];
  // The plain bounds let the table's order skip all other days.
  const bounds = `slot >= ${starts[0]} and slot < ${ends.at(-1)}`;
  return starts.every((start, index) => index === 0 || start === ends[index - 1])
    ? bounds
    : `${bounds} and slot < ${byStartSql("slot", starts, ends)}`;
}

/** What a conversation with a selected row must meet. Indexes answer it, so that most are never read. */
function mayBeSelectedSql({ ranges, isAllTime, where }: Selection, parameters: Parameters): string {
  const slots = ranges.map(slotsOf);
  const conditions = isAllTime ? [] : [`last_slot >= ${slots[0]?.[0] ?? 0} and first_slot < ${slots.at(-1)?.[1] ?? 0}`];
  for (const { dimension, values } of where) {
    if (dimension === "conversation") conditions.push(`name in ${parameters.texts(values)}`);
    else if (dimensionOf(dimension).on === "names" && !isForgotten(dimension) && !values.includes(null))
      conditions.push(`hasAny(label_values, ${parameters.texts(values)})`);
  }
  return ["true", ...conditions].join(" and ");
}

/** For a row of `timelines`. */
export function hasSelectedRowSql(selection: Selection, parameters: Parameters): string {
  const ofRows = { ...selection, where: selection.where.filter(({ dimension }) => dimension !== "conversation") };
  const isInTime = timeSql(selection);
  const hasRow =
    ofRows.where.length > 0
      ? `id global in (select conversation_id from usage_rows final where ${isInTime} and ${whereSql(ofRows, parameters)})`
      : selection.isAllTime || `arrayExists(slot -> ${isInTime}, sums.slot)`;
  return `${mayBeSelectedSql(selection, parameters)} and ${hasRow}`;
}
