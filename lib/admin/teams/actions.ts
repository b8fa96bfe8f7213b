import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { dayName } from "@/lib/format";
import { label } from "@/lib/ingest/options";
import { day, manyTexts, shortName } from "@/lib/options";
import { filters, filterText } from "@/lib/query/query";
import { isTag, TEAM_TAG } from "@/lib/usage/dimensions";

/** Every sum by team carries all the rules to the store. */
const MOST_RULES = 2000;

const canHaveRule = (name: string) => name === "user" || name === "project" || (isTag(name) && name !== TEAM_TAG);

const subjects = z
  .preprocess((given) => given ?? [], manyTexts)
  .transform((texts): string | string[] => texts.map((text) => text.replace(/\s*=\s*/, "=").trim()))
  .pipe(filters)
  .refine(
    (given) => given.length > 0 && given.every(({ name, value }) => canHaveRule(name) && value),
    "Say whose spend it is: user=NAME, project=NAME or tag:KEY=VALUE. A logged team cannot be changed.",
  )
  .refine(
    (given) => new Set(given.map(({ name }) => name)).size <= 1,
    "A rule looks at one dimension. Assign people, projects and each tag separately.",
  );

const fromDay = day.optional().describe("The rule's first day. Without one it covers all time.");

const since = (from: string | undefined) => (from ? ` from ${dayName(from, true)}` : "");

export const assignTeam = defineAction({
  summary: "Give a person, a project or a tag's value to a team, wherever the log names no team.",
  options: z.object({
    team: shortName.pipe(label).describe("The team."),
    filter: subjects.describe("user=NAME, project=NAME or tag:KEY=VALUE. Repeatable: each makes a rule."),
    from: fromDay,
  }),
  isHeavy: true,
  async run({ usage, settings, teamRules }, { team, filter, from }) {
    const rules = filter.map(({ name, value }) => ({
      dimension: name,
      value: value as string,
      from: from ?? null,
      team: team as string,
    }));
    const all = new Set(
      [...teamRules, ...rules].map((rule) => JSON.stringify([rule.dimension, rule.value, rule.from])),
    );
    if (all.size > MOST_RULES)
      throw new LedgerError("refused", `There can be at most ${MOST_RULES} rules. Assign projects or tags instead.`);
    await settings.saveTeamRules(rules);
    const logged = new Set(await usage.values(filter[0]?.name as string));
    const unseen = filter.filter(({ value }) => !logged.has(value as string)).map(filterText);
    const warning = unseen.length > 0 ? ` No logged response has ${unseen.join(" or ")} yet.` : "";
    return { message: `Assigned ${filter.map(filterText).join(", ")} to ${team}${since(from)}.${warning}` };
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
