import type { SearchParams } from "nuqs/server";
import type { ReactNode } from "react";
import { Gaps } from "@/components/overview/gaps";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { WINDOW_DAYS } from "@/lib/analysis/plans";
import { addDays } from "@/lib/calendar";
import { describeError, isStoreAway } from "@/lib/errors";
import type { Answer } from "@/lib/reports";
import { shared } from "@/server/bridge";
import { FirstRun } from "./first-run";
import { ImportNotices } from "./import-notices";
import { Header, Heading, SectionTabs } from "./navigation";
import { isTimeFilter, OPEN_ON_LAST_DAYS, type Period } from "./periods";
import { ScopeBar } from "./scope-bar";
import { withParams } from "./search-params";
import { View } from "./view";
import { ZoneCookie } from "./zone-cookie";

const ALL_DATA: Period = { from: null, to: null };

interface PageSettings {
  path: string;
  /** It reports on logs under a period and filters. */
  isScoped?: true;
  /** It lists its totals' gaps itself. Above any other page stand those that no row of it could show. */
  showsGaps?: true;
  /** What it shows where no period is chosen, if not all the data. */
  withoutPeriod?(view: View): string | undefined;
  /** It has something to show before any import. */
  worksWithoutData?: true;
  /** It shows the one thing that `id` names, and has no place of its own in the navigation. */
  shows?: { title: string; listedOn: string; plural: string };
  /** It would rather show a replay that is a few minutes old than wait for a new one. */
  takesRecentReplays?: true;
}

/** The view in which a page is drawn, and what the picker calls its period where the address has none. */
function periodFor(view: View, { path, withoutPeriod }: PageSettings, dated: Answer<"contents">["dated"]) {
  const { from, to, period, filter } = view.params;
  if (!OPEN_ON_LAST_DAYS.includes(path)) {
    const unset = withoutPeriod?.(view);
    return { shown: from || to || unset ? view : view.within(ALL_DATA), unset };
  }
  const unset = filter.some(isTimeFilter) ? undefined : `Last ${WINDOW_DAYS} days of logs`;
  const isOverview = path === "/";
  if (from || to) return { shown: view, unset };
  if (period === "all" || !unset)
    return { shown: view.within(isOverview || !unset ? ALL_DATA : (dated ?? ALL_DATA)), unset };
  // Plans find those days themselves. Where they hold all the logs, undated responses count too, as they do in Plans.
  if (!isOverview) return { shown: view, unset };
  const first = dated && addDays(dated.to, 1 - WINDOW_DAYS);
  return { shown: view.within(first && first > dated.from ? { from: first, to: dated.to } : ALL_DATA), unset };
}

function wayBack(view: View, { path, shows }: PageSettings, isMissing: boolean) {
  const [to, label] = shows
    ? [shows.listedOn, `See all ${shows.plural}`]
    : isMissing
      ? ["/", "Go to Overview"]
      : [path, "Start from the defaults"];
  return (
    <Link
      className="button"
      href={withParams(to, view.isSample ? { data: "sample" } : to === "/" ? { tz: view.tz } : {})}
    >
      {label}
    </Link>
  );
}

async function contentOf(view: View, settings: PageSettings, render: (view: View) => Promise<ReactNode>) {
  const { isScoped, worksWithoutData, shows } = settings;
  if (shows && !view.params.id)
    return {
      body: <Empty title={`This link names no ${shows.title.toLowerCase()}`}>{wayBack(view, settings, true)}</Empty>,
    };
  let controls: ReactNode;
  try {
    if (!isScoped) return { body: await render(periodFor(view, settings, null).shown) };
    const { has_data, dated } = await view.ask("contents");
    if (!has_data) return { body: worksWithoutData ? await render(view) : <FirstRun view={view} /> };
    const { shown, unset } = periodFor(view, settings, dated);
    controls = <ScopeBar tz={view.tz} dated={dated} unset={unset} />;
    const { gaps } = settings.showsGaps ? { gaps: [] } : (await shown.ask("spend")).total;
    // Where a page picks its own days, these gaps are of all the data, and missing subagents may lie outside them.
    const kinds = ["lost", "pruned", (shown.params.from || shown.params.period) && "missing_subagents"];
    return {
      body: (
        <>
          <Gaps view={view} total={{ gaps: gaps.filter(({ kind }) => kinds.includes(kind)) }} />
          {await render(shown)}
        </>
      ),
      controls,
    };
  } catch (error) {
    const { code, message } = describeError(error);
    if (code === "internal") throw error;
    if (isStoreAway(error))
      return {
        body: (
          <Empty title="The figures cannot be read just now">
            <p role="alert">{message}</p>
          </Empty>
        ),
      };
    if (code === "invalid_request") shared.advisorLedger.setStatus(400);
    return {
      controls,
      body: (
        <Empty title={code === "not_found" ? "Not found" : "This cannot be shown"}>
          <p role="alert">{message}</p>
          {wayBack(view, settings, code === "not_found" || code === "forbidden")}
        </Empty>
      ),
    };
  }
}

/** The frame around every page, with the states that they share: no data yet, and a question that cannot be answered. */
export function definePage(settings: PageSettings, render: (view: View) => Promise<ReactNode>) {
  return async function Page({ searchParams }: { searchParams: Promise<SearchParams> }) {
    const view = await View.load(searchParams, settings.takesRecentReplays);
    const { body, controls } = await contentOf(view, settings, render);
    return (
      <>
        <ZoneCookie inUse={view.params.tz ? undefined : view.tz} />
        <Header view={view} path={settings.path} />
        <main id="content" className="mx-auto flex max-w-6xl flex-col gap-5 px-4 pt-6 pb-16">
          <div className="flex flex-wrap items-center justify-between gap-3">
            <h1 className="text-2xl font-semibold tracking-tight">
              {settings.shows?.title ?? <Heading path={settings.path} />}
            </h1>
            {controls}
          </div>
          <SectionTabs view={view} path={settings.path} />
          <ImportNotices view={view} hasFigures={settings.isScoped} />
          {body}
        </main>
      </>
    );
  };
}
