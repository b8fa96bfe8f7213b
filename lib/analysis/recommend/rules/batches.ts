import { passSums } from "@/lib/analysis/simulate/executor-cache";
import { partsOf, swapModels } from "@/lib/analysis/simulate/models";
import { DAY_MS } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { counted, percent } from "@/lib/format";
import { isWorthwhile, type Rule } from "../rule";

const MIN_REQUESTS = 100;
const MIN_DAYS = 2;
const BUSY_HOURS = 3;
/** The share of conversations that must be lone requests, and of those that must fall in the busy hours. */
const MOST = 0.9;

/** A job that nobody waits for sends requests that stand alone, at the same few hours on several days. */
export const useBatches: Rule = {
  type: "free_win",
  sources: ["api"],
  needs: "passes",
  check({ sums: { loneRequestHours, activity }, whole: basis }) {
    const lone = loneRequestHours.count();
    const busiest = [...loneRequestHours.counts.values()].sort((a, b) => b - a).slice(0, BUSY_HOURS);
    const inBusyHours = sumOf(busiest, Number) / lone;
    if (lone < Math.max(MIN_REQUESTS, MOST * activity.dated) || inBusyHours < MOST) return undefined;
    if (activity.last - activity.first < (MIN_DAYS - 0.5) * DAY_MS) return undefined;
    // Whoever pays for speed is waiting, and the clouds' own endpoints have no Message Batches.
    if (passSums(basis.passes).where((kind) => kind.fast || kind.region).rows > 0) return undefined;
    const { before, most: saving } = swapModels(partsOf(basis), { batch: true });
    if (!isWorthwhile(saving, before)) return undefined;
    return {
      kind: "use_batches",
      title: "Send this job as Message Batches",
      evidence: `It looks unattended: ${counted(lone, "request")} each stood alone, and ${percent(inBusyHours)} of them came in the same ${counted(busiest.length, "hour")} of the day. A batch costs half.`,
      setting: { name: "batch", from: false, to: true },
      observations: lone,
      basis,
      saving: [saving, saving],
      simulator: ["models", { batch: true }],
      tuning: { batch: true },
      isUncertain: true,
      risk: "A batch can take up to 24 hours, so this is only for work that nobody waits for.",
      change: {
        where: "In place of messages.create",
        text: "client.beta.messages.batches.create({ requests: [{ custom_id, params }] })",
      },
    };
  },
};
