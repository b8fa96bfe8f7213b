import { startOfDay } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy, memoized } from "@/lib/collections";
import { isPersonOrTag, labelOf, nameIn, TEAM_TAG } from "./dimensions";
import type { Names } from "./row";

/** A workspace of the bill can have a rule, although no log names one. */
export const WORKSPACE = "workspace";

/** Gives a team to the rows that have one value of a label, and no logged team. On the team's tag, it merges two teams. */
export interface TeamRule {
  dimension: string;
  value: string;
  /** Null means always. */
  from: string | null;
  /** Null where the team has been forgotten. The rule still ends those before it. */
  team: string | null;
  /** The zone in which it begins, where that is not the query's. */
  tz?: string;
}

/** A rule in a query's time zone. `since` is 0 for always, which takes in undated rows too. */
export interface TimedRule extends Omit<TeamRule, "from" | "tz"> {
  since: number;
}

const rankOf = ({ dimension }: TeamRule) => ["project", "user"].indexOf(labelOf(dimension));

/** A logged team beats every rule, and still does once it is forgotten. */
const isOfLoggedTeam = ({ dimension }: TeamRule) => labelOf(dimension) === TEAM_TAG;

/** Weakest first, so that the last one that matches decides. On one day a person beats a project, and that a tag. */
export const inRisingPrecedence = (rules: TeamRule[]) =>
  rules.toSorted(
    (a, b) =>
      Number(isOfLoggedTeam(a)) - Number(isOfLoggedTeam(b)) ||
      ascending(a.from ?? "", b.from ?? "") ||
      rankOf(a) - rankOf(b) ||
      ascending(labelOf(b.dimension), labelOf(a.dimension)) ||
      ascending(b.value, a.value),
  );

const timedByZone = memoized((_: TeamRule[]) => new Map<string, TimedRule[]>());

/** A fleet has a rule for each person, so the same rules and zone give the very same list, which others can cache by. */
export const timedRules = (rules: TeamRule[], tz: string): TimedRule[] =>
  getOrCreate(timedByZone(rules), tz, () => {
    const starts = new Map<string, number>();
    return inRisingPrecedence(rules).map(({ from, tz: own, ...rule }) => ({
      ...rule,
      since: from ? getOrCreate(starts, from, () => startOfDay(from, own ?? tz)) : 0,
    }));
  });

/** The dimensions that a row's team follows from. */
export const dimensionsBehindTeam = memoized((rules: TimedRule[]) => [
  ...new Set([TEAM_TAG, ...rules.map(({ dimension }) => dimension)]),
]);

/** What each merged team has become. */
export const mergesIn = memoized(
  (rules: Pick<TeamRule, "dimension" | "value" | "team">[]) =>
    new Map(
      rules.flatMap(({ dimension, value, team }) => (dimension === TEAM_TAG && team ? [[value, team] as const] : [])),
    ),
);

export const mergedTeam = (rules: TeamRule[], team: string) => mergesIn(rules).get(team) ?? team;

export type TeamFinder = (row: { labels: Names; time: number | null }) => string | null;

/** A row's team: as logged, or else by the latest rule that matches. */
export const teamFinder = memoized((rules: TimedRule[]): TeamFinder => {
  const ranked = rules.map((rule, rank) => ({ ...rule, rank }));
  const lookups = [...groupBy(ranked, ({ dimension }) => dimension)].map(
    ([dimension, own]) => [dimension, groupBy(own, ({ value }): string | undefined => value)] as const,
  );
  const merges = mergesIn(rules);
  return ({ labels, time }) => {
    const logged = labels.tags?.team;
    if (logged) return merges.get(logged) ?? logged;
    let strongest = -1;
    for (const [dimension, byValue] of lookups) {
      const latest = byValue.get(nameIn(labels, dimension))?.findLast(({ since }) => since <= (time ?? 0));
      strongest = Math.max(strongest, latest?.rank ?? -1);
    }
    return rules[strongest]?.team ?? null;
  };
});

export const canHaveRule = (name: string) => name === "project" || isPersonOrTag(name);

/** A team under every name that it has had. */
export function namesOfTeam(rules: TeamRule[], team: string | null): (string | null)[] {
  const now = team && mergedTeam(rules, team);
  return [now, ...[...mergesIn(rules)].flatMap(([name, into]) => (into === now ? name : []))];
}
