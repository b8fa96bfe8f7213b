import type { View } from "@/components/shell/view";
import { Swatch } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { Caveats, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { dayAt } from "@/lib/calendar";
import { costName, count, counted, dollars, monthName, percent, periodName } from "@/lib/format";
import { isCostUnknown } from "@/lib/query/spend";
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

export function News({ view, news }: { view: View; news: Overview["news"] }) {
  const { text, current, baseline, cause, no_comparison } = news;
  if (!text && !view.params.from) return null;
  const period = { from: current.from, to: current.to };
  return (
    <div className="flex flex-col gap-1">
      {text && <Verdict>{text}</Verdict>}
      {no_comparison ? (
        <p className="text-muted">{no_comparison}</p>
      ) : (
        <>
          <p className="flex flex-wrap gap-x-4 text-muted">
            <span>
              Compared with {periodName(baseline.from, baseline.to)}.
              {current.to === dayAt(Date.now(), view.tz) && " Today is not over yet."}
            </span>
            <Link href={view.href("/compare", period)}>What changed, and why</Link>
            {cause?.factor === "cache" && (
              <Link href={view.narrowed("/cache", cause.filter, period)}>See the cache</Link>
            )}
          </p>
          <Caveats lines={news.caveats} />
        </>
      )}
    </div>
  );
}

/** The forecast or, where there is none yet, the latest month that has something to say. */
function Month({ view, forecast }: { view: View; forecast: Overview["forecast"] }) {
  const { from, spent_usd, forecast_usd, last_month: last } = forecast;
  const name = monthName(from, "long", false);
  const thisMonth = view.href("/", { from, to: dayAt(Date.now(), view.tz) });
  if (forecast_usd !== null)
    return (
      <Stat label={`${name} forecast`} value={dollars(forecast_usd)} href={thisMonth}>
        {dollars(spent_usd)} so far
      </Stat>
    );
  if (spent_usd !== "0")
    return (
      <Stat label={`${name} so far`} value={costName(spent_usd)} href={thisMonth}>
        {spent_usd !== null && <span>Too early to forecast</span>}
        {last && Number(last.spent_usd) > 0 && <span>{dollars(last.spent_usd)} last month</span>}
      </Stat>
    );
  if (!last || last.spent_usd === "0") return null;
  return (
    <Stat
      label={`All of ${monthName(last.from, "long", false)}`}
      value={costName(last.spent_usd)}
      href={view.href("/", { from: last.from, to: last.to })}
    >
      Nothing yet in {name}
    </Stat>
  );
}

export function Figures({ view, overview }: { view: View; overview: Overview }) {
  const { total, cache, forecast, news, dated } = overview;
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
        {dated && !view.params.from && !view.params.to && <span>{periodName(dated.from, dated.to)}</span>}
        {previous && <span>{relativeChange(total.cost_usd, previous.cost_usd, dollars)}</span>}
      </Stat>
      <Stat
        label={<Swatch colour="advisor">Advisor's share</Swatch>}
        value={percent(total.advisor_share)}
        href={view.href("/advice")}
      >
        <span>
          {total.advisor_usd === null
            ? "Its cost is unknown"
            : hasAdvice
              ? `${dollars(total.advisor_usd)} on advice`
              : "No advisor calls"}
        </span>
        {previous?.advisor_calls ? <span>{shareChange(total.advisor_share, previous.advisor_share)}</span> : null}
      </Stat>
      <Month view={view} forecast={forecast} />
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
