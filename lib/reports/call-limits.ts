import { NO_QUALITY, reachNote } from "@/lib/analysis/plans";
import type { Scenario } from "@/lib/analysis/replay";
import {
  callsIn,
  costUnder,
  droppedBy,
  LARGEST_LIMIT,
  LIMITS_TRIED,
  PUBLISHED,
  passesIn,
  savingOf,
  sumsOf,
} from "@/lib/analysis/replay";
import { count, counted, dollars, percent, sentences } from "@/lib/format";
import { wholeNumber } from "@/lib/options";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import { callFields, NO_CALLS, toolFields } from "./call-fields";
import { loadStart, replayOptions, withoutSettings } from "./replay";
import { defineReport } from "./report";

export const limitOption = wholeNumber(1, LARGEST_LIMIT).optional();

export const FEWER_CALLS =
  "A limit keeps the first calls of each turn or conversation. With less advice the executor may need more turns, which would cost more.";

export const uses = defineReport({
  summary: "What fewer advisor calls would have saved.",
  options: replayOptions.safeExtend({
    max_uses: limitOption.describe(`Calls a turn. With neither limit, ${PUBLISHED.callsPerTask[0]}.`),
    per_conversation: limitOption.describe("Calls a conversation."),
  }),
  tables: ["curve"],
  thread: () => "replay",
  async run(
    ledger,
    { per_conversation, max_uses = per_conversation ? undefined : PUBLISHED.callsPerTask[0], ...options },
  ) {
    const { groups, base, fields } = await loadStart(ledger, options, { max_uses });
    const [calls, limits] = [callsIn(groups), { max_uses, per_conversation }];
    const savingBy = (settings: Scenario, some = calls) => savingOf(some, settings, base);
    const [[logged], [saving], [loss]] = [costUnder(calls, base), savingBy(limits), savingBy(limits, passesIn(groups))];
    const [dropped, priced] = [droppedBy(calls, limits), sumsOf(calls).priced().rows];
    const names = [
      max_uses && `a max_uses of ${max_uses}`,
      per_conversation && `a limit of ${counted(per_conversation, "call")} a conversation`,
    ];
    const effect = dropped
      ? `${count(dropped)} of ${counted(priced, "call")}, saving ${dollars(usd(saving + loss))} (${percent(shareOf(saving + loss, logged))} of ${dollars(usd(logged))})`
      : "no call";
    const verdict = sentences(
      `Setting ${names.filter(Boolean).join(" and ")} would have dropped ${effect}.`,
      loss < 0n && `That is net of ${dollars(usd(-loss))} of the executor's cache, which withdrawing the tool loses.`,
      reachNote([saving + loss, saving + loss], savingBy(limits, withoutSettings(groups))),
    );
    return {
      ...fields,
      ...{
        verdict: priced === 0 ? NO_CALLS : verdict,
        max_uses: max_uses ?? null,
        per_conversation: per_conversation ?? null,
      },
      ...callFields(calls, base),
      ...{ calls_dropped: dropped, cost_usd: usd(logged - saving), saving_usd: usd(saving) },
      /** What the executor would pay to fill its cache again. A plan takes it off the saving. */
      cache_loss_usd: usd(-loss),
      saving_without_setting_usd: usd(savingBy(limits, withoutSettings(calls))[0]),
      curve: LIMITS_TRIED.map((limit) => ({
        limit,
        max_uses_dropped: droppedBy(calls, { max_uses: limit }),
        max_uses_saving_usd: usd(savingBy({ max_uses: limit })[0]),
        per_conversation_dropped: droppedBy(calls, { per_conversation: limit }),
        per_conversation_saving_usd: usd(savingBy({ per_conversation: limit })[0]),
      })),
      ...toolFields(calls, base),
      assumptions: [FEWER_CALLS, NO_QUALITY],
    };
  },
});
