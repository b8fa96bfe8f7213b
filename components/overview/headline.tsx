import type { View } from "@/components/shell/view";
import { Swatch } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { Caveats, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { costName, count, counted, dollars, monthName, percent, periodName } from "@/lib/format";
import { isCostUnknown, showsAdvisor } from "@/lib/query/spend";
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

type Overview = Answer<"overview">;

export function News({ view, overview: { news, total, dated } }: { view: View; overview: Overview }) {
  const { text, current, baseline, cause, no_comparison } = news;
  // All the data has no period before it.
  if (!view.params.from)
    return (
      !isCostUnknown(total) && (
        <Verdict>
          {dollars(total.cost_usd)} in all{dated && !view.isNarrowed && `, ${periodName(dated.from, dated.to)}`}.
        </Verdict>
      )
    );
  const period = { from: current.from, to: current.to };
  return (
    <div className="flex flex-col gap-1">
      {text && <Verdict>{text}</Verdict>}
      {no_comparison ? (
        <p className="text-muted">{no_comparison}</p>
      ) : (
        <>
          <p className="flex flex-wrap gap-x-4 text-muted">
            <span>Compared with {periodName(baseline.from, baseline.to)}.</span>
            <Link href={view.href("/compare", period)}>What changed, and why</Link>
            {cause?.factor === "cache" && (
              <Link href={view.narrowed("/cache", cause.filter, period)}>See the cache</Link>
            )}
          </p>
          {/* The period's own gaps stand under its total. */}
          <Caveats
            lines={news.caveats.filter((line) => !line.startsWith(`In ${periodName(current.from, current.to)},`))}
          />
        </>
      )}
    </div>
  );
}

export function Figures({ view, overview, isThisMonth }: { view: View; overview: Overview; isThisMonth: boolean }) {
  const { total, cache, forecast, news } = overview;
  const previous = overview.previous?.responses && !news.no_comparison ? overview.previous : undefined;
  const hasAdvice = total.advisor_calls > 0;
  return (
    <Stats>
      <Stat
        label="Total spend"
        value={costName(isCostUnknown(total) ? null : total.cost_usd)}
        href={view.href("/explore")}
      >
        <span>{counted(total.responses, "response")}</span>
        {previous && <span>{relativeChange(total.cost_usd, previous.cost_usd, dollars)}</span>}
      </Stat>
      {showsAdvisor(total) && (
        <Stat
          label={<Swatch colour="advisor">Advisor's share</Swatch>}
          value={percent(total.advisor_share)}
          href={view.href("/advice")}
        >
          <span>{total.advisor_usd === null ? "Its cost is unknown" : `${dollars(total.advisor_usd)} on advice`}</span>
          {previous?.advisor_calls ? <span>{shareChange(total.advisor_share, previous.advisor_share)}</span> : null}
        </Stat>
      )}
      {isThisMonth && forecast.forecast_usd !== null && (
        <Stat label={`${monthName(forecast.from, "long", false)} forecast`} value={dollars(forecast.forecast_usd)}>
          At the month's pace so far
        </Stat>
      )}
      <Stat
        label={<Swatch colour="executor">Cache hit rate</Swatch>}
        value={percent(cache.hit_rate)}
        href={view.href("/cache")}
      >
        {cache.hit_rate !== null && (
          <span>
            {cache.misses === 0
              ? "No misses found"
              : cache.wasted_usd === null
                ? "Misses of unknown cost"
                : `${dollars(cache.wasted_usd)} lost to misses`}
          </span>
        )}
        {previous && <span>{shareChange(cache.hit_rate, previous.hit_rate)}</span>}
      </Stat>
      {hasAdvice && (
        <Stat
          label="Truncation rate"
          value={percent(total.truncation_rate)}
          href={view.href("/advice#calls", { outcome: "truncated" })}
        >
          <span>
            {count(total.truncated_calls)} cut off{total.failed_calls > 0 && `, ${count(total.failed_calls)} failed`}
            {total.unknown_calls > 0 && `, ${count(total.unknown_calls)} unknown`}
          </span>
          {previous && <span>{shareChange(total.truncation_rate, previous.truncation_rate)}</span>}
        </Stat>
      )}
    </Stats>
  );
}
