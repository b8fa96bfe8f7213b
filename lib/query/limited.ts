// The one place where a reader is limited. Every report gets its ledger from here, and needs to know nothing of it.

import { groupBy, memoized } from "@/lib/collections";
import { lowerCase } from "@/lib/format";
import { KeptAnswers } from "@/lib/kept-answers";
import { namesOfTeam, type TeamRule, timedRules } from "@/lib/usage/teams";
import { closedFor } from "./closed-month";
import type { Ledger, OpenLedger } from "./ledger";
import { limitedUsage, refusingAllBut } from "./limited-usage";
import { filters } from "./query";
import { type Condition, EVERYTHING } from "./selection";
import type { Budget } from "./settings-store";
import type { UsageStore } from "./usage-store";

/** The filters that all which a reader sees must match, as DIMENSION=VALUE. Without any, they see everything. */
export type Only = string[] | undefined;

const READERS_KEPT = 200;

/** Providers and logs do not agree on an address's capitals. */
async function spellingsOf({ usage, teamRules }: Ledger, dimension: string, value: string | null) {
  if (value && dimension === "team") return namesOfTeam(teamRules, value);
  if (dimension !== "user" || !value?.includes("@")) return [value];
  const logged = await usage.values("user", { search: value });
  return [value, ...logged.filter((name) => lowerCase(name) === lowerCase(value))];
}

/** The rules about the reader's own people and projects. One that gives them to a team out of sight names no team. */
async function rulesInSight(all: TeamRule[], usage: UsageStore) {
  const teams = new Set(all.length > 0 ? await usage.values("team") : []);
  const rules: TeamRule[][] = [];
  for (const [dimension, own] of groupBy(all, (rule) => rule.dimension)) {
    const seen = new Set(await usage.values(dimension));
    rules.push(own.filter(({ value }) => seen.has(value)));
  }
  // A move begins at midnight UTC here, or a reader could see hours of the next team's spend by choosing a zone.
  return rules.flat().map((rule) => ({ ...rule, team: teams.has(rule.team ?? "") ? rule.team : null, tz: "UTC" }));
}

async function partOf(whole: Ledger, only: string[]) {
  const where: Condition[] = [];
  for (const [dimension, own] of groupBy(filters.parse(only), ({ name }) => name)) {
    const values = await Promise.all(own.map(({ value }) => spellingsOf(whole, dimension, value)));
    where.push({ dimension, values: values.flat() });
  }
  const own = { ...EVERYTHING, where, teamRules: timedRules(whole.teamRules, "UTC") };
  const usage = limitedUsage(whole.usage, own, whole.book);
  return { where, usage, teamRules: await rulesInSight(whole.teamRules, usage) };
}

const partsOf = memoized((_: UsageStore) => new KeptAnswers<Awaited<ReturnType<typeof partOf>>>(READERS_KEPT));

/** A budget is the reader's own where it can count nothing that they may not see. */
const isWithin = ({ filter }: Budget, where: Condition[]) =>
  where.every(({ dimension, values }) => {
    const own = filters.parse(filter).filter(({ name }) => name === dimension);
    return own.length > 0 && own.every(({ value }) => values.includes(value));
  });

export async function limitedTo(whole: Ledger, only: Only): Promise<Ledger> {
  if (!only) return whole;
  const { settings, book } = whole;
  const question = JSON.stringify([only, book.ownPrices, book.discounts]);
  const { where, ...part } = await partsOf(whole.usage).exact(question, await whole.usage.revision(), () =>
    partOf(whole, only),
  );
  const listBudgets = async () => (await settings.listBudgets()).filter((budget) => isWithin(budget, where));
  const isOwn = async (budget: string | null) => (await listBudgets()).some(({ name }) => name === budget);
  const teams = where.every(({ dimension }) => dimension === "team") ? where[0]?.values : undefined;
  return {
    ...refusingAllBut(whole, { book, isLimited: true, usageDatabase: undefined }),
    ...part,
    settings: refusingAllBut(settings, {
      priceBook: settings.priceBook,
      readRetention: settings.readRetention,
      readSiteUrl: settings.readSiteUrl,
      readWriteTools: settings.readWriteTools,
      listSetAside: settings.listSetAside,
      listFailedDeliveries: async () => [],
      listBudgets,
      countLimitEvents: async (budget, since) =>
        (await isOwn(budget)) ? settings.countLimitEvents(budget, since) : [],
      listLimitEvents: async (budget, ...rest) =>
        (await isOwn(budget)) ? settings.listLimitEvents(budget, ...rest) : [],
      async listSubscriptions() {
        const marks = await settings.listSubscriptions();
        const seen = await Promise.all(marks.map(({ dimension }) => part.usage.values(dimension)));
        return marks.filter(({ value }, index) => seen[index]?.includes(value));
      },
      async listClosedMonths() {
        return teams ? (await settings.listClosedMonths()).map((month) => closedFor(month, teams)) : [];
      },
    }),
  };
}

/** The sample is synthetic, so everyone sees all of it. */
export const openingFor =
  (openLedger: OpenLedger, only: Only): OpenLedger =>
  async (dataSet) =>
    limitedTo(await openLedger(dataSet), dataSet === "sample" ? undefined : only);
