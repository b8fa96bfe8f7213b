import { ascending } from "@/lib/collections";
import { TEAM_TAG } from "@/lib/usage/dimensions";
import { mergesIn } from "@/lib/usage/teams";
import type { Ledger } from "./ledger";
import type { DimensionInUse } from "./usage-store";
import { FEW_VALUES } from "./usage-store";

// A store knows only what was logged. These add the teams that rules give.

/** The dimensions to offer. `team` takes the place of its tag. */
export async function dimensionsInUse(ledger: Ledger): Promise<DimensionInUse[]> {
  const { usage, teamRules } = ledger;
  const logged = await usage.dimensions();
  const others = logged.filter(({ name }) => name !== TEAM_TAG);
  if (!teamRules.some(({ team }) => team) && others.length === logged.length) return others;
  return [{ name: "team", values: (await valuesInUse(ledger, "team", { limit: FEW_VALUES + 1 })).length }, ...others];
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
  const logged = (await usage.values(TEAM_TAG, options)).filter((team) => !mergesIn(teamRules).has(team));
  return [...new Set([...logged, ...ruled])].sort(ascending).slice(0, options.limit);
}
