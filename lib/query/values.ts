import { ascending } from "@/lib/collections";
import { TEAM_TAG } from "@/lib/usage/dimensions";
import { dimensionsBehindTeam, timedRules } from "@/lib/usage/teams";
import type { Ledger } from "./ledger";
import type { DimensionInUse } from "./usage-store";

// A store knows only what was logged. These add the teams that rules give.

/** The dimensions to offer. `team` takes the place of its tag. */
export async function dimensionsInUse({ usage, teamRules }: Ledger): Promise<DimensionInUse[]> {
  const logged = await usage.dimensions();
  const sources = dimensionsBehindTeam(timedRules(teamRules, "UTC"));
  const behind = logged.filter(({ name }) => sources.includes(name));
  const others = logged.filter(({ name }) => name !== TEAM_TAG);
  if (!teamRules.some(({ team }) => team) && others.length === logged.length) return others;
  return [{ name: "team", hasManyValues: behind.some(({ hasManyValues }) => hasManyValues) }, ...others];
}

/** In alphabetical order. */
export async function valuesInUse(
  { usage, teamRules }: Ledger,
  dimension: string,
  options: { search?: string; limit?: number } = {},
): Promise<string[]> {
  if (dimension !== "team") return usage.values(dimension, options);
  const search = options.search?.toLowerCase() ?? "";
  const ruled = teamRules.flatMap(({ team }) => (team?.toLowerCase().includes(search) ? team : []));
  return [...new Set([...(await usage.values(TEAM_TAG, options)), ...ruled])].sort(ascending).slice(0, options.limit);
}
