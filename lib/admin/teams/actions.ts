import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { groupBy } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { counted, dayName, dimensionName, sentences } from "@/lib/format";
import { label } from "@/lib/ingest/options";
import { maskedRule } from "@/lib/ledger/forgetting";
import { day, manyTexts, shortName } from "@/lib/options";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import type { Filter } from "@/lib/query/query";
import { filtersWhere, filterText } from "@/lib/query/query";
import { isForgotten, labelOf, TEAM_TAG } from "@/lib/usage/dimensions";
import type { TeamRule } from "@/lib/usage/teams";
import { canHaveRule } from "@/lib/usage/teams";

/** Every sum by team carries all the rules to ClickHouse. */
const MOST_RULES = 50_000;

const subjects = z
  .preprocess((given) => given ?? [], manyTexts)
  .transform((texts): string | string[] => texts.map((text) => text.replace(/\s*=\s*/, "=").trim()))
  .pipe(filtersWhere(isForgotten))
  .refine(
    (given) => given.length > 0 && given.every(({ name, value }) => canHaveRule(labelOf(name)) && value),
    "Say whose spend it is: user=NAME, project=NAME or tag:KEY=VALUE. A logged team cannot be changed.",
  )
  .refine(
    (given) => new Set(given.map(({ name }) => name)).size <= 1,
    "A rule looks at one dimension. Assign people, projects and each tag separately.",
  );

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
    const logged = new Set(await ledger.usage.values(name));
    for (const rule of own) if (!logged.has(rule.value)) unseen.push(rule);
    const query = { tz: "UTC", from: own[0].from ?? undefined, filter: own.map(({ value }) => ({ name, value })) };
    for (const { by } of await loadEntries(ledger, query, { by: [TEAM_TAG] })) tags.add(by[TEAM_TAG]);
  }
  return { unseen, tagged: [...tags].filter((tag) => tag && tag !== team), moves: tags.has(null) };
}

export const assignTeam = defineAction({
  summary: "Give a person, a project or a tag's value to a team, wherever the log names no team.",
  options: z.object({
    team: shortName.pipe(label).describe("The team."),
    filter: subjects.describe("user=NAME, project=NAME or tag:KEY=VALUE. Repeatable: each makes a rule."),
    from: fromDay,
  }),
  isHeavy: true,
  async run(ledger, { team, filter, from }) {
    const { usage, settings, teamRules } = ledger;
    const forgotten = await usage.forgotten();
    if (forgotten.has(TEAM_TAG, team as string))
      throw new LedgerError("refused", "That team's name has been forgotten. Choose another.");
    // A forgotten name still leads to its spend, but is not stored again.
    const rules = filter.map(({ name, value }) =>
      maskedRule({ dimension: name, value: value as string, from: from ?? null, team: team as string }, forgotten),
    );
    const all = new Set(
      [...teamRules, ...rules].map((rule) => JSON.stringify([rule.dimension, rule.value, rule.from])),
    );
    if (all.size > MOST_RULES)
      throw new LedgerError("refused", `There can be at most ${MOST_RULES} rules. Assign projects or tags instead.`);
    await settings.saveTeamRules(rules);
    const who = filter.length > NAMES_SHOWN ? counted(filter.length, "value") : filter.map(subjectName).join(", ");
    const { unseen, tagged, moves } = await effectOf(ledger, rules, team as string);
    const ownTeam = `logs that name their own team, such as ${tagged[0]}, keep it`;
    return {
      message: sentences(
        moves || tagged.length === 0
          ? `Assigned ${who} to ${team}${since(from)}.`
          : `The rule is saved, but it changes nothing: all of this spend is in ${ownTeam.replace(", keep it", ".")} A rule never overrides that.`,
        moves && tagged.length > 0 && `The ${ownTeam}.`,
        unseen.length > 0 &&
          `No logged response has ${unseen.length > NAMES_SHOWN ? counted(unseen.length, "of them", "of them") : unseen.map(({ dimension: name, value }) => subjectName({ name, value })).join(" or ")} yet.`,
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
