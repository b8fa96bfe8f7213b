import { scaled } from "@/lib/analysis/compare/factors";
import { ascending } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";
import { type Money, shareOf, usd } from "@/lib/usage/pricing/money";
import { type Day, DOLLAR, LEAST_DAYS, median } from "./days";
import type { Signal } from "./signal";

const LEAST_COST = 3n * DOLLAR;
const LEAST_REQUESTS = 20;
const TIMES_USUAL = 5n;
/** Where conversations differ widely, it must also stand this far above the costliest of nine days in ten. */
const TIMES_LARGE = { many: 3n, few: 5n };
/** Where one conversation is usually this much of a day, four weeks have shown few, and so say less of the next. */
const FEW_FROM_SHARE = 0.2;

/** `explained` is what a broken cache added to a day, since that makes every conversation costly. */
export const runaway = (explained: (day: Day) => Money): Signal => ({
  name: "runaway",
  kind: "runaway",
  page: "/conversation",
  learn(history) {
    const peaks = history.flatMap(({ peak }) => (peak?.cost ? peak.cost : [])).sort(ascending);
    if (peaks.length < LEAST_DAYS) return undefined;
    const [usual, large] = [0.5, 0.9].map((share) => peaks[Math.floor(share * peaks.length)]) as [bigint, bigint];
    const shares = history.flatMap(({ peak, usage }) => (peak?.cost ? (shareOf(peak.cost, usage.cost) ?? []) : []));
    const least = large * TIMES_LARGE[median(shares) >= FEW_FROM_SHARE ? "few" : "many"];
    return (day) => {
      if (!day.peak) return "usual";
      const { conversation, cost, requests, responses } = day.peak;
      const own = scaled(cost, day.usage.cost - explained(day), day.usage.cost);
      if (own < TIMES_USUAL * usual) return "usual";
      const isAlarming = own >= LEAST_COST && own >= least && requests >= LEAST_REQUESTS;
      const cause = () =>
        `had one conversation make ${counted(responses, "request")} for ${dollars(usd(cost))} in a day. Its costliest of a day is usually ${dollars(usd(usual))}.`;
      return { level: isAlarming ? "alarming" : "raised", excess: own - usual, cause, conversation };
    };
  },
});
