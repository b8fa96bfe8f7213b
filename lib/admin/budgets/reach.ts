import { addDays, dayAt } from "@/lib/calendar";
import { isSameData, memoized } from "@/lib/collections";
import { dimensionName, dollars, percent } from "@/lib/format";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { filters } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";

/** Short, so that the figure follows soon after senders have been set to enforce. */
const RECENT_DAYS = 7;

/** No sender knows a request's project, so a rule on one gives no request its team in time. */
const rulesOfSenders = memoized((rules: Ledger["teamRules"]) =>
  rules.some(({ dimension }) => dimension === "project")
    ? rules.filter(({ dimension }) => dimension !== "project")
    : rules,
);

/** How much of a budget's recent spend came by ways that its action can reach. Null for one that only warns. */
export async function reachOf(ledger: Ledger, { filter, tz, each, on_limit }: Budget, now: number) {
  if (on_limit === "warn") return null;
  // A limited reader's totals cannot be worked out without the rules on projects, so the reach is unknown.
  if (ledger.isLimited && !isSameData(rulesOfSenders(ledger.teamRules), ledger.teamRules)) return null;
  const to = dayAt(now, tz);
  const query = { from: addDays(to, 1 - RECENT_DAYS), to, tz, filter: filters.parse(filter) };
  const all = sumMoney(await loadEntries(ledger, query), ({ cost }) => cost);
  const ways = on_limit === "stop" ? ["with_id", "without_id"] : ["with_id"];
  const enforced = [...query.filter, ...ways.map((value) => ({ name: "enforced", value }))];
  const costOf = async (more: typeof enforced) =>
    sumMoney(
      await loadEntries(
        { ...ledger, teamRules: rulesOfSenders(ledger.teamRules) },
        { ...query, filter: [...enforced, ...more] },
      ),
      ({ cost }) => cost,
    );
  const canLackValue = each && !query.filter.some(({ name }) => name === each);
  const beyond = all - (await costOf([])) + (canLackValue ? await costOf([{ name: each, value: null }]) : 0n);
  const deed = on_limit === "stop" ? "be stopped" : "lose the advisor";
  const labels = [
    on_limit === "no-advisor" && "conversation id",
    each !== "conversation" && each && dimensionName(each),
  ].filter((name) => typeof name === "string");
  const needs = `That takes a middleware or proxy that enforces budgets${labels.length > 0 ? `, and a ${labels.join(" and a ")} on each request` : ""}.`;
  const share = shareOf(beyond, all);
  const period = `in the last ${RECENT_DAYS} days`;
  return {
    /** Null where nothing with a known cost was logged. */
    unreachable_share: share,
    unreachable_usd: usd(beyond),
    text:
      share === null
        ? `It has no spend ${period}, so nothing shows that its traffic can ${deed}. ${needs}`
        : beyond === 0n
          ? `All of its logged spend ${period} came by ways that can ${deed}.`
          : `${percent(share)} of its spend ${period} (${dollars(usd(beyond))}) cannot ${deed}. ${needs}`,
  };
}
