import * as z from "zod";
import { siteUrlIn } from "@/lib/admin/webhook/schedule";
import { isoTime } from "@/lib/calendar";
import { groupBy, memoized } from "@/lib/collections";
import type { Headroom, HeadroomAnswer, RequestLabels } from "@/lib/headroom";
import { LIMIT_OUTCOMES, MOST_AT_ONCE } from "@/lib/headroom";
import { digestOf } from "@/lib/ingest/made-up-ids";
import { maskedEvent } from "@/lib/ledger/forgetting";
import { LIMITS } from "@/lib/limits";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { filters, filterText, narrowed } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { type DimensionValue, isForgotten, namesFrom } from "@/lib/usage/dimensions";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { dimensionsBehindTeam, teamFinder, timedRules } from "@/lib/usage/teams";
import { conditionsOf, isKnownToSenders, limitsOf } from "./limits";

export const HEADROOM_SUMMARY =
  "For a sender with limits: report what they did, and hear what is left of the budgets on its own labels.";

const name = z.string().max(2 * LIMITS.labelLength);

export const headroomOptions = z.object({
  labels: z.array(z.record(name, name)).max(MOST_AT_ONCE).default([]).describe("The labels of its recent requests."),
  events: z
    .array(
      z.object({
        id: z.uuid(),
        budget: name.nullable(),
        outcome: z.enum(LIMIT_OUTCOMES),
        conversation: name.nullable(),
        value: name.nullable(),
        requests: z.int().min(1).max(1e12),
        last_at: z.int().min(0),
      }),
    )
    .max(MOST_AT_ONCE)
    .default([])
    .describe("What its limits did."),
  cursor: z.int().min(0).default(0).describe("The cursor of the last answer."),
  enforce: z.boolean().default(true).describe("False to report only."),
});

/** A sender's token: its name, and the person that it was made for. */
export interface SenderToken {
  name?: string;
  user?: string | null;
}

/** The labels that a dimension follows from. */
function labelsBehind(dimension: string, { teamRules }: Ledger, tz: string): string[] {
  if (dimension !== "team") return [dimension];
  return dimensionsBehindTeam(timedRules(teamRules, tz)).filter((one) => !isForgotten(one) && isKnownToSenders(one));
}

const dimensionsOf = (budget: Budget, ledger: Ledger) =>
  [
    ...new Set(
      [...conditionsOf(budget, ledger).labels.map((one) => one.name), ...(budget.each ? [budget.each] : [])].flatMap(
        (one) => labelsBehind(one, ledger, budget.tz),
      ),
    ),
  ].sort();

const digestOfRules = memoized((rules: Ledger["teamRules"]) => digestOf(rules));

function revisionOf(budget: Budget, ledger: Ledger) {
  const isByTeam = budget.each === "team" || conditionsOf(budget, ledger).labels.some(({ name }) => name === "team");
  return digestOf([budget, isByTeam && digestOfRules(ledger.teamRules)]);
}

async function headroomOf(ledger: Ledger, budget: Budget, asked: RequestLabels[], token: SenderToken, now: number) {
  const { each, tz, on_limit: action } = budget;
  const { labels: conditions, roles, models } = conditionsOf(budget, ledger);
  const [dimensions, teamOf] = [dimensionsOf(budget, ledger), teamFinder(timedRules(ledger.teamRules, tz))];
  const distinct = groupBy(asked, (labels) => JSON.stringify(dimensions.map((one) => labels[one])));
  const matching = [...distinct.values()].flatMap(([sent]) => {
    const labels: RequestLabels = { ...(token.user && { user: token.user }), ...sent };
    const labelOf = (dimension: string) =>
      dimension === "team"
        ? teamOf({ labels: namesFrom(Object.entries(labels) as DimensionValue[]), time: now })
        : (labels[dimension] ?? null);
    const value = each ? labelOf(each) : null;
    const applies = conditions.every((one) => one.values.includes(labelOf(one.name))) && (!each || value);
    return applies ? { value, when: Object.fromEntries(dimensions.map((one) => [one, sent[one] ?? null])) } : [];
  });
  const headroom: Headroom[] = [];
  const revision = revisionOf(budget, ledger);
  for (const { period, limit_usd, from, to, resetsAt } of matching.length > 0 ? limitsOf(budget, now) : []) {
    const whole = { from, to, tz, filter: filters.parse(budget.filter) };
    const query = each
      ? narrowed(
          whole,
          matching.map(({ value }) => ({ name: each, value })),
        )
      : whole;
    const spend = groupBy(await loadEntries(ledger, query, { by: each ? [each] : [] }), ({ by }) =>
      each ? by[each] : null,
    );
    for (const { value, when } of matching) {
      const left = parseUsd(limit_usd) - sumMoney(spend.get(value) ?? [], ({ cost }) => cost);
      headroom.push({
        ...{ budget: budget.name, value: each && filterText({ name: each, value }), period, limit_usd },
        ...{ action: action as Headroom["action"], left_usd: usd(left > 0n ? left : 0n) },
        ...{ resets_at: isoTime(resetsAt) as string, when, roles, models, revision },
      });
    }
  }
  return headroom;
}

export async function answerHeadroom(
  ledger: Ledger,
  { labels, events, cursor, enforce }: z.output<typeof headroomOptions>,
  token: SenderToken,
  now = Date.now(),
): Promise<HeadroomAnswer> {
  const { settings, usage } = ledger;
  const all = await settings.listBudgets();
  const known = events.filter(({ budget }) => budget === null || all.some((one) => one.name === budget));
  // A token's name can hold a person's, which must not outlast being forgotten.
  const tokenKey = digestOf(token.name ?? "");
  if (known.length > 0) {
    const forgotten = await usage.forgotten();
    const dated = known.map((event) => ({ ...maskedEvent(event, forgotten), last_at: Math.min(event.last_at, now) }));
    await settings.saveLimitEvents(dated, tokenKey);
  }
  const budgets = enforce ? all.filter(({ on_limit }) => on_limit !== "warn") : [];
  const withdrawn = enforce ? await settings.listWithoutAdvisor(tokenKey, cursor) : [];
  const headroom = await Promise.all(budgets.map((budget) => headroomOf(ledger, budget, labels, token, now)));
  return {
    revisions: budgets.map((budget) => revisionOf(budget, ledger)),
    dimensions: [...new Set(budgets.flatMap((budget) => dimensionsOf(budget, ledger)))],
    headroom: headroom.flat(),
    without_advisor: withdrawn.flatMap(({ conversation, budget, value }) =>
      conversation && budget ? { conversation, budget, value } : [],
    ),
    cursor: withdrawn.at(-1)?.serial ?? cursor,
    raise_at: `${await siteUrlIn(settings)}/settings/budgets`,
  };
}
