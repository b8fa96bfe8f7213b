import type { View } from "@/components/shell/view";
import { Swatch } from "@/components/ui/badge";
import { Caveats, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { count, counted, dollars, percent, periodName, UNKNOWN } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Figure = string | number | null;

const arrowOf = (change: number) => (change > 0 ? "↑" : "↓");

function relativeChange(now: Figure, before: Figure, format: (figure: never) => string) {
  const change = Number(now) / Number(before) - 1;
  return Number.isFinite(change) && change !== 0
    ? `${arrowOf(change)} ${percent(Math.abs(change))} from ${format(before as never)}`
    : `Was ${format(before as never)}`;
}

function shareChange(now: number | null, before: number | null) {
  if (before === null) return "None to compare with";
  return now === null || percent(now) === percent(before)
    ? `Was ${percent(before)}`
    : `${arrowOf(now - before)} from ${percent(before)}`;
}

export function Headline({ view, overview }: { view: View; overview: Answer<"overview"> }) {
  const { total, missed_by_top_level: missed, models } = overview;
  const { standing } = overview;
  const previous = overview.previous?.responses && !standing?.no_comparison ? overview.previous : undefined;
  const isAnyPriced = models.some((row) => row.cost_usd !== null);
  return (
    <>
      {Number(missed.cost_usd) > 0 && (
        <Verdict>
          A tool that reads only the top-level usage would have missed {dollars(missed.cost_usd)}, or{" "}
          {percent(missed.share)} of this spend
          {missed.cost_usd === total.advisor_usd ? "" : ", compaction and side calls included"}.
        </Verdict>
      )}
      <Stats>
        <Stat
          label="Total spend"
          value={isAnyPriced ? dollars(total.cost_usd) : UNKNOWN}
          href={view.href("/conversations")}
        >
          <span>{counted(total.responses, "response")}</span>
          {previous && <span>{relativeChange(total.cost_usd, previous.cost_usd, dollars)}</span>}
        </Stat>
        <Stat
          label={<Swatch colour="advisor">Advisor's share</Swatch>}
          value={percent(total.advisor_share)}
          href={view.href("/advice#calls")}
        >
          <span>{total.advisor_usd === null ? "Its cost is unknown" : `${dollars(total.advisor_usd)} on advice`}</span>
          {previous && <span>{shareChange(total.advisor_share, previous.advisor_share)}</span>}
        </Stat>
        <Stat
          label="Advisor calls"
          value={total.advisor_calls === 0 && total.advisor_usd === null ? UNKNOWN : count(total.advisor_calls)}
          href={view.href("/advice")}
        >
          <span>{count(total.failed_calls)} failed</span>
          {previous && <span>{relativeChange(total.advisor_calls, previous.advisor_calls, count)}</span>}
        </Stat>
        <Stat
          label="Truncation rate"
          value={percent(total.truncation_rate)}
          href={view.href("/advice#calls", { outcome: "truncated" })}
        >
          <span>
            {count(total.truncated_calls)} cut off{total.unknown_calls > 0 && `, ${count(total.unknown_calls)} unknown`}
          </span>
          {previous && <span>{shareChange(total.truncation_rate, previous.truncation_rate)}</span>}
        </Stat>
      </Stats>
      {overview.previous && (
        <p className="-mt-3 text-[13px] text-muted">
          {standing?.no_comparison ??
            `${previous ? "Compared with" : "There is nothing to compare with in"} ${periodName(overview.previous.from, overview.previous.to)}.`}
        </p>
      )}
      {previous && standing && <Caveats lines={standing.caveats} />}
    </>
  );
}
