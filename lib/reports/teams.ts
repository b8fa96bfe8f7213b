import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { type Filter, filterText, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { rankGroups, tallyGroups } from "@/lib/query/ranking";
import { tally } from "@/lib/query/tally";
import { FEW_VALUES } from "@/lib/query/usage-store";
import { dimensionsInUse, valuesInUse } from "@/lib/query/values";
import { forgottenUnder, isForgotten, isTag, labelOf } from "@/lib/usage/dimensions";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { inRisingPrecedence, WORKSPACE } from "@/lib/usage/teams";
import { defineReport } from "./report";

const MOST_VALUES = 50;
const MOST_TAGS = 3;

const without = (name: string): Filter => ({ name, value: null });

/** People first, then the projects of what has no person, then tags, so that no spend is listed twice. */
async function unassignedIn(ledger: Ledger, query: Query) {
  const inUse = await dimensionsInUse(ledger);
  const tags = inUse.filter(({ name, values }) => isTag(name) && values <= FEW_VALUES).map(({ name }) => name);
  const filter = [...query.filter.filter(({ name }) => name !== "team"), without("team")];
  const rows = [];
  let [hasMore, tagsListed] = [false, 0];
  for (const dimension of ["user", forgottenUnder("user"), "project", ...tags]) {
    if (tagsListed === MOST_TAGS) break;
    const rest = { ...query, filter };
    const { groups } = await rankGroups(ledger, rest, [dimension], { limit: MOST_VALUES + 2 });
    const named = groups.filter(([value]) => value !== null);
    if (named.length === 0) continue;
    const others = filter.filter(({ name }) => name !== dimension);
    const tallied = await tallyGroups(ledger, rest, [dimension], named.slice(0, MOST_VALUES));
    for (const [index, { sum }] of tallied.entries()) {
      const value = named[index]?.[0] as string;
      // No page can be filtered by a forgotten name, so its link shows the spend without a person.
      const own = [...others, ...(isForgotten(dimension) ? [] : [{ name: dimension, value }])]
        .filter(({ name }) => !isForgotten(name))
        .map(filterText);
      rows.push({ dimension, value, cost_usd: usdOrNull(sum.cost), filter: own });
    }
    hasMore ||= named.length > MOST_VALUES;
    if (isTag(dimension)) tagsListed++;
    if (others.length < filter.length) break;
    filter.push(without(dimension));
  }
  return { rows, hasMore };
}

async function listRules({ usage, settings }: Ledger) {
  const teamRules = await settings.listTeamRules();
  const logged = new Map([[WORKSPACE, new Set(await settings.listWorkspaces())]]);
  for (const { dimension } of teamRules)
    if (!logged.has(dimension)) logged.set(dimension, new Set(await usage.values(dimension)));
  return inRisingPrecedence(teamRules)
    .reverse()
    .map(({ team, dimension, value, from }) => ({
      team,
      dimension: labelOf(dimension),
      /** Null where it has been forgotten. */
      value: isForgotten(dimension) ? null : value,
      from,
      /** Some logged response has the value. */
      matches: logged.get(dimension)?.has(value) ?? false,
      /** Names the rule for its removal. */
      filter: filterText({ name: dimension, value }),
    }));
}

export const teams = defineReport({
  summary: "The rules that give spend to teams, strongest first, and what is still unassigned.",
  options: queryOptions,
  tables: ["rules", "unassigned"],
  thread: () => "scan",
  async run(ledger, query) {
    const rules = await listRules(ledger);
    const entries = await loadEntries(ledger, query, { by: ["team"] });
    const teamless = entries.filter((entry) => entry.by.team === null);
    const { rows, hasMore } = await unassignedIn(ledger, query);
    return {
      ...scopeOf(query),
      teams: await valuesInUse(ledger, "team", { limit: 1000 }),
      cost_usd: entries.length > 0 ? usdOrNull(tally(entries).cost) : "0",
      has_unassigned: teamless.length > 0,
      unassigned_usd: teamless.length > 0 ? usdOrNull(tally(teamless).cost) : "0",
      unassigned: rows,
      has_more_unassigned: hasMore,
      rules,
      /** The bill's workspaces that have no team rule. */
      unassigned_workspaces: (await ledger.settings.listWorkspaces()).filter(
        (name) => name && !rules.some(({ filter }) => filter === `${WORKSPACE}=${name}`),
      ),
    };
  },
});
