import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { groupBy, isSameData } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { counted, dayName, dimensionName, sentences } from "@/lib/format";
import { label } from "@/lib/ingest/options";
import { maskedRule } from "@/lib/ledger/forgetting";
import { day, manyTexts, shortName } from "@/lib/options";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import type { Filter } from "@/lib/query/query";
import { filterText } from "@/lib/query/query";
import { isForgotten, labelOf, TEAM_TAG } from "@/lib/usage/dimensions";
import type { TeamRule } from "@/lib/usage/teams";
import { canHaveRule, mergedTeam, WORKSPACE } from "@/lib/usage/teams";

/** Every sum by team carries all the rules to ClickHouse. */
const MOST_RULES = 50_000;

const subjects = z
  .preprocess((given) => given ?? [], manyTexts)
  .transform((texts) =>
    texts.map((text) => {
      const [name = "", value = ""] = text
        .normalize("NFC")
        .split(/=(.*)/s)
        .map((part) => part.trim());
      return { name, value };
    }),
  )
  .refine(
    (given) =>
      given.length > 0 && given.every(({ name, value }) => (name === WORKSPACE || canHaveRule(labelOf(name))) && value),
    "Say whose spend it is: user=NAME, project=NAME, tag:KEY=VALUE or workspace=NAME. A logged team can only be merged.",
  )
  .refine(
    (given) => new Set(given.map(({ name }) => name)).size <= 1,
    "A rule looks at one dimension. Assign people, projects and each tag separately.",
  );

const teamName = shortName.pipe(label).transform(String);

const fromDay = day.optional().describe("The rule's first day. Without one it covers all time.");

const since = (from: string | undefined) => (from ? ` from ${dayName(from, true)}` : "");

const NAMES_SHOWN = 5;
const subjectName = (one: Filter) =>
  isForgotten(one.name) ? `a forgotten ${dimensionName(labelOf(one.name))}` : filterText(one);

/** Which of some rules match no response, which other teams their spend is tagged with, and whether any of it can move. */
async function effectOf(ledger: Ledger, rules: TeamRule[], team: string) {
  const unseen: TeamRule[] = [];
  const tags = new Set<string | null | undefined>();
  for (const [name, own] of groupBy(rules, ({ dimension }) => dimension)) {
    const logged = new Set(await (name === WORKSPACE ? ledger.settings.listWorkspaces() : ledger.usage.values(name)));
    for (const rule of own) if (!logged.has(rule.value)) unseen.push(rule);
    if (name === WORKSPACE) return { unseen, tagged: [], moves: unseen.length < own.length };
    const query = { tz: "UTC", from: own[0].from ?? undefined, filter: own.map(({ value }) => ({ name, value })) };
    for (const { by } of await loadEntries(ledger, query, { by: [TEAM_TAG] })) tags.add(by[TEAM_TAG]);
  }
  return {
    unseen,
    tagged: [...tags].filter((tag) => tag && mergedTeam(ledger.teamRules, tag) !== team),
    moves: tags.has(null),
  };
}

/** Resolves to the rules as they were stored. */
export async function saveRules({ usage, settings, teamRules }: Ledger, given: (TeamRule & { team: string })[]) {
  const forgotten = await usage.forgotten();
  const gone = given.find(({ team }) => forgotten.has(TEAM_TAG, team));
  if (gone) throw new LedgerError("refused", `The name of the team "${gone.team}" has been forgotten. Choose another.`);
  // A forgotten name still leads to its spend, but is not stored again.
  const rules = given.map((rule) => maskedRule({ ...rule, team: mergedTeam(teamRules, rule.team) }, forgotten));
  if (new Set([...teamRules, ...rules].map(subjectOf)).size > MOST_RULES)
    throw new LedgerError("refused", `There can be at most ${MOST_RULES} rules. Assign projects or tags instead.`);
  await settings.saveTeamRules(rules);
  return rules;
}

/** What two rules share where one replaces the other. */
export const subjectOf = ({ dimension, value, from }: TeamRule) => JSON.stringify([dimension, value, from]);

export const assignTeam = defineAction({
  summary:
    "Give a person, a project, a tag's value or a workspace of the bill to a team, wherever the log names no team.",
  options: z.object({
    team: teamName.describe("The team."),
    filter: subjects.describe(
      "user=NAME, project=NAME, tag:KEY=VALUE or workspace=NAME. Repeatable: each makes a rule.",
    ),
    from: fromDay,
  }),
  isHeavy: true,
  async run(ledger, { team, filter, from }) {
    const rules = await saveRules(
      ledger,
      filter.map(({ name, value }) => ({ dimension: name, value, from: from ?? null, team })),
    );
    const who = filter.length > NAMES_SHOWN ? counted(filter.length, "value") : filter.map(subjectName).join(", ");
    const { unseen, tagged, moves } = await effectOf(ledger, rules, team);
    const ownTeam = `logs that name their own team, such as ${tagged[0]}, keep it`;
    return {
      message: sentences(
        moves || tagged.length === 0
          ? `Assigned ${who} to ${team}${since(from)}.`
          : `The rule is saved, but it changes nothing: all of this spend is in ${ownTeam.replace(", keep it", ".")} A rule never overrides that.`,
        moves && tagged.length > 0 && `The ${ownTeam}.`,
        unseen.length > 0 &&
          `No ${filter[0]?.name === WORKSPACE ? "stored bill" : "logged response"} has ${unseen.length > NAMES_SHOWN ? counted(unseen.length, "of them", "of them") : unseen.map(({ dimension: name, value }) => subjectName({ name, value })).join(" or ")} yet.`,
      ),
      /** No stored spend moves. */
      changes_nothing: !moves,
    };
  },
});

export const unassignTeam = defineAction({
  summary: "Remove a rule.",
  options: z.object({
    filter: manyTexts
      .refine((texts) => texts.length === 1 && texts[0]?.includes("="), "Name one rule, as DIMENSION=VALUE.")
      .describe("The rule's DIMENSION=VALUE."),
    from: fromDay,
  }),
  isHeavy: true,
  async run({ settings }, { filter: [text = ""], from }) {
    const [dimension = "", value = ""] = text.normalize("NFC").split(/=(.*)/s);
    const wasThere = await settings.removeTeamRule({ dimension, value, from: from ?? null });
    return removed(wasThere, `rule for ${text}${since(from) || " with no first day"}`);
  },
});

export const mergeTeam = defineAction({
  summary: "Count one team's spend as another's, also where logs name it. Its rules and budgets follow.",
  options: z.object({
    team: teamName.describe("The name that is to go."),
    into: teamName.describe("The team that stays."),
  }),
  isHeavy: true,
  async run(ledger, { team, into }) {
    const { settings, teamRules } = ledger;
    const target = mergedTeam(teamRules, into);
    if (target === team) throw new LedgerError("refused", "These are one team already.");
    const own = (await settings.listTeamRules()).filter((rule) => rule.team === team);
    const isLogged = (await ledger.usage.values(TEAM_TAG, { search: team })).includes(team);
    if (own.length === 0 && !isLogged) throw new LedgerError("not_found", `No log or rule names the team "${team}".`);
    const merge = { dimension: TEAM_TAG, value: team, from: null };
    await saveRules(
      ledger,
      [...own, merge].map((rule) => ({ ...rule, team: target })),
    );
    for (const budget of await settings.listBudgets()) {
      const filter = budget.filter.map((text) => (text === `team=${team}` ? `team=${target}` : text));
      if (!isSameData(filter, budget.filter)) await settings.saveBudget({ ...budget, filter: [...new Set(filter)] });
    }
    const marks = await settings.listSubscriptions();
    await settings.saveSubscriptions(
      marks.map((mark) => (mark.dimension === "team" && mark.value === team ? { ...mark, value: target } : mark)),
    );
    const webhooks = (await settings.listOwnWebhooks()).filter(({ owner }) => owner === "team");
    const [moving, staying] = [team, target].map((name) => webhooks.find((one) => one.name === name));
    if (moving && !staying) await settings.saveWebhook(moving.url, { owner: "team", name: target });
    if (moving) await settings.saveWebhook(undefined, moving);
    return { message: `Merged ${team} into ${target}. Whoever could see either now sees both.` };
  },
});

export const TEAMS_FILE_SUMMARY = "Give people to teams, from a CSV with the columns user and team, and perhaps from.";
