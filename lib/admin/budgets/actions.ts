import { defineAction, removed } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { sentences } from "@/lib/format";
import { onOrOff } from "@/lib/options";
import { alertKey } from "./alerts";
import { budgetFrom, budgetOptions } from "./options";
import { reachOf } from "./reach";

/** The alerts that may be sent again once each setting has moved. */
const ALERTS_OF = {
  monthly_usd: ["near", "maybe", "over"],
  daily_usd: ["daily"],
  max_truncation_percent: ["truncation"],
};

export const setBudget = defineAction({
  summary:
    "Set a budget's limits, what happens at them, and its ceiling on truncation. What you leave out stays as it was.",
  options: budgetOptions.extend({
    only_new: onOrOff.optional().describe("Refuse a name that is in use, instead of changing that budget."),
  }),
  async run(ledger, { only_new, ...given }) {
    const { settings } = ledger;
    const earlier = (await settings.listBudgets()).find((budget) => budget.name === given.name);
    if (earlier && only_new)
      throw new LedgerError(
        "conflict",
        `There is a budget named "${given.name}" already. Change that one, or choose another name.`,
      );
    const budget = budgetFrom(given, earlier);
    await settings.saveBudget(budget);

    const coversOther = (["tz", "filter", "each"] as const).some(
      (field) => String(budget[field]) !== String(earlier?.[field]),
    );
    for (const field of Object.keys(ALERTS_OF) as (keyof typeof ALERTS_OF)[])
      if (coversOther || budget[field] !== earlier?.[field])
        for (const threshold of ALERTS_OF[field]) await settings.forgetDeliveries(alertKey(budget.name, threshold));
    const reach = await reachOf(ledger, budget, Date.now());
    return { message: sentences(`${earlier ? "Changed" : "Set"} the budget "${budget.name}".`, reach?.text) };
  },
});

export const deleteBudget = defineAction({
  summary: "Remove a budget.",
  options: budgetOptions.pick({ name: true }),
  async run({ settings }, budget) {
    const wasThere = await settings.removeBudget(budget.name);
    await settings.forgetDeliveries(alertKey(budget.name));
    return removed(wasThere, `budget "${budget.name}"`);
  },
});
