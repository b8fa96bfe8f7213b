import type { Owner } from "@/lib/analysis/replay";
import type { Offer } from "./attempt";
import type { Arm } from "./trial";

export const MOST_TEAMS = 12;

export interface ArmAbout {
  /** The arm's value of the compared dimension, or else its setup. */
  value: string | null;
  offer: Offer | null;
  /** The teams whose conversations it has, by name. More than MOST_TEAMS stand for any number. */
  teams: Map<string, Owner>;
}

export type ShownArm = Arm<ArmAbout>;

export const shareATeam = ({ about: a }: ShownArm, { about: b }: ShownArm) =>
  Math.max(a.teams.size, b.teams.size) > MOST_TEAMS || [...a.teams.keys()].some((team) => b.teams.has(team));

/**
 * Teams that each ran an experiment of their own do different work, so their setups are not set against each other.
 * Where that would leave an arm with no other, all stay together. Each group keeps the order of `arms`.
 */
export function groupsOf(arms: ShownArm[]): ShownArm[][] {
  const groups: Set<ShownArm>[] = [];
  for (const first of arms) {
    if (groups.some((group) => group.has(first))) continue;
    const group = new Set([first]);
    for (const member of group) for (const arm of arms) if (shareATeam(member, arm)) group.add(arm);
    groups.push(group);
  }
  return groups.some(({ size }) => size < 2) ? [arms] : groups.map((group) => arms.filter((arm) => group.has(arm)));
}

/** No other arm has a rate at least as high at a cost at least as low. An arm whose cost is unknown has no place. */
export function isOnFrontier(arm: ShownArm, arms: ShownArm[]): boolean {
  const costOf = (one: ShownArm) => (one.incomplete ? null : one.costPerTask);
  const cost = costOf(arm);
  const { rate } = arm.scores;
  if (cost === null) return false;
  return !arms.some((other) => {
    const theirs = costOf(other);
    return (
      theirs !== null && theirs <= cost && other.scores.rate >= rate && (theirs < cost || other.scores.rate > rate)
    );
  });
}
