import { groupBy } from "@/lib/collections";
import { TEAM_TAG } from "@/lib/usage/dimensions";
import type { TimedRule } from "@/lib/usage/teams";
import type { Parameters } from "./parameters";

const ofNames = (selected: string, dimension: string, parameters: Parameters) =>
  `(select ${selected} from dimension_values where dimension = ${parameters.add(dimension)} and owner_id = names_id)`;

/**
 * What `teamFinder` does, for a row with `names_id` and `time`. Each dimension gives the rank of its strongest rule
 * that matches, or 0, and the highest rank picks the team. Ranks and times are our own whole numbers.
 */
export function teamSql(rules: TimedRule[], parameters: Parameters): string {
  const logged = ofNames("value", TEAM_TAG, parameters);
  if (rules.length === 0) return logged;
  const ranked = rules.map((rule, index) => ({ ...rule, rank: index + 1 })).reverse();
  const ranks = [...groupBy(ranked, ({ dimension }) => dimension)].map(([dimension, own]) => {
    const cases = [...groupBy(own, ({ value }) => value)].map(
      ([value, same]) =>
        `when ${parameters.add(value)} then case ${same.map(({ since, rank }) => `when time >= ${since} then ${rank}`).join(" ")} end`,
    );
    return `coalesce(${ofNames(`case value ${cases.join(" ")} end`, dimension, parameters)}, 0)`;
  });
  const teams = parameters.add(JSON.stringify([null, ...rules.map(({ team }) => team)]));
  return `coalesce(${logged}, ${teams} ->> max(0, ${ranks}))`;
}

/** The ids of all names that can ever be in one of some teams. Most rows fail this, and it can be sought in an index. */
export function namesOfTeamsSql(teams: string[], rules: TimedRule[], parameters: Parameters): string {
  const pairs = [
    ...teams.map((team) => [TEAM_TAG, team]),
    ...rules.filter(({ team }) => team && teams.includes(team)).map(({ dimension, value }) => [dimension, value]),
  ];
  return `(select owner_id from json_each(${parameters.add(JSON.stringify(pairs))}) pair cross join dimension_values owned
    on owned.dimension = pair.value ->> 0 and owned.value = pair.value ->> 1)`;
}
