import { Suspense } from "react";
import { AdvisorChange } from "@/components/compare/advisor";
import { BaselinePicker } from "@/components/compare/baseline-picker";
import { Changes } from "@/components/compare/changes";
import { CompareChart, MarkedCompareChart } from "@/components/compare/chart";
import { Drivers, Factors } from "@/components/compare/drivers";
import { againstIn, sideName } from "@/components/compare/sides";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { SetupChanges } from "@/components/success/setup-changes";
import { Swatch } from "@/components/ui/badge";
import { Caveats, Method, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { costName, percent } from "@/lib/format";
import { showsAdvisor } from "@/lib/query/spend";

export const metadata = { title: "Compare" };

const withoutPeriod = ({ params }: View) =>
  params.vs_filter.length && !params.vs_from && !params.vs_to ? undefined : "The latest days";

export default definePage({ path: "/compare", isScoped: true, showsGaps: true, withoutPeriod }, async (view) => {
  const comparison = await view.ask("drivers", againstIn(view));
  const { baseline, current, no_comparison } = comparison;
  const at = (path: string) => view.within(current).href(path);
  const hasAdvisor = showsAdvisor(baseline) || showsAdvisor(current);
  return (
    <>
      <BaselinePicker tz={view.tz} />
      <div className="flex flex-col gap-1">
        <Verdict>{comparison.verdict}</Verdict>
        <p className="text-muted wrap-anywhere">
          {sideName(current)}, against the baseline {sideName(baseline)}. Days are in {comparison.tz}.
        </p>
        <Caveats lines={comparison.caveats} />
      </div>
      {!no_comparison && baseline.responses + current.responses > 0 && (
        <>
          <Stats>
            <Stat label="Total spend" value={costName(current.cost_usd)} href={at("/")}>
              Baseline {costName(baseline.cost_usd).toLowerCase()}
            </Stat>
            {hasAdvisor && (
              <>
                <Stat
                  label={<Swatch colour="executor">Executor</Swatch>}
                  value={costName(current.executor_usd)}
                  href={view.within(current).narrowed("/explore", ["role=executor"])}
                >
                  Baseline {costName(baseline.executor_usd).toLowerCase()}
                </Stat>
                <Stat
                  label={<Swatch colour="advisor">Advisor</Swatch>}
                  value={costName(current.advisor_usd)}
                  href={at("/advice")}
                >
                  Baseline {costName(baseline.advisor_usd).toLowerCase()}
                </Stat>
              </>
            )}
            <Stat
              label={<Swatch colour="executor">Cache hit rate</Swatch>}
              value={percent(current.hit_rate)}
              href={at("/cache")}
            >
              Baseline {percent(baseline.hit_rate)}
            </Stat>
          </Stats>
          <Suspense
            key={view.href("/compare", againstIn(view))}
            fallback={<CompareChart view={view} comparison={comparison} />}
          >
            <MarkedCompareChart view={view} comparison={comparison} />
          </Suspense>
          <Drivers view={view} comparison={comparison} />
          <Factors view={view} comparison={comparison} />
        </>
      )}
      <Suspense
        key={view.href("/compare", againstIn(view))}
        fallback={<p className="text-muted">Going through the advisor's calls…</p>}
      >
        <AdvisorChange view={view} />
        <Changes view={view.within(current)} />
        <SetupChanges view={view.within(current)} />
      </Suspense>
      <Method
        lines={[
          "Each dollar of the change belongs to one row: a team's service or its Claude Code, or another label where one cause runs across several of them.",
          "A row's change is split by moving one factor at a time, from left to right, so the parts add up exactly before rounding.",
          hasAdvisor && "The advisor's own factors count only the conversations that offered or consulted it.",
        ]}
      />
    </>
  );
});
