import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { isSameData } from "@/lib/collections";
import { sentences } from "@/lib/format";
import { maskedMark } from "@/lib/ledger/forgetting";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { type Filter, filtersWhere, filterText, narrowed } from "@/lib/query/query";
import { isForgotten, labelOf } from "@/lib/usage/dimensions";
import { canHaveRule } from "@/lib/usage/teams";

const ALL = { name: "source", value: "claude_code" };

const options = z.object({
  filter: filtersWhere(isForgotten)
    .prefault([])
    .refine(
      (given) =>
        given.every(
          (one) => isSameData(one, ALL) || (one.value && (one.name === "team" || canHaveRule(labelOf(one.name)))),
        ),
      "Say whose it is: user=NAME, team=NAME, project=NAME or tag:KEY=VALUE.",
    )
    .describe("Whose Claude Code it is, as DIMENSION=VALUE. Repeatable. Without one, everyone's."),
});

async function marksBeside({ settings, usage }: Ledger, { filter }: z.output<typeof options>) {
  const [stored, forgotten] = [await settings.listSubscriptions(), await usage.forgotten()];
  const given = (filter.length > 0 ? filter : [ALL]).map(({ name, value }) =>
    maskedMark({ dimension: name, value: value as string }, forgotten),
  );
  return { given, stored, others: stored.filter((mark) => !given.some((one) => isSameData(one, mark))) };
}

export const markSubscription = defineAction({
  summary: "Mark Claude Code's usage as paid by a subscription, so that statements keep it apart.",
  options,
  isHeavy: true,
  async run(ledger, asked) {
    const { given, others } = await marksBeside(ledger, asked);
    await ledger.settings.saveSubscriptions([...others, ...given]);
    const matches = async (one: Filter) =>
      (await loadEntries(ledger, narrowed({ tz: "UTC", filter: [ALL] }, [one]))).length > 0;
    const unseen = [];
    for (const one of asked.filter) if (!(await matches(one))) unseen.push(filterText(one));
    return {
      message: sentences(
        "Statements now keep that Claude Code usage apart from what is charged.",
        unseen.length > 0 && `None is logged with ${unseen.join(" or ")} yet.`,
      ),
    };
  },
});

export const unmarkSubscription = defineAction({
  summary: "Remove such a mark.",
  options,
  async run(ledger, asked) {
    const { stored, others } = await marksBeside(ledger, asked);
    await ledger.settings.saveSubscriptions(others);
    return removed(others.length < stored.length, "mark of a subscription");
  },
});
