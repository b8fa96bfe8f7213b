import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import type { SearchParams } from "nuqs/server";
import type { ReactNode } from "react";
import { Gaps } from "@/components/overview/gaps";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { dayAt } from "@/lib/calendar";
import { describeError, isStoreAway } from "@/lib/errors";
import { FirstRun } from "./first-run";
import { ImportNotices } from "./import-notices";
import { Header, Heading, SectionTabs } from "./navigation";
import { PERIOD_COOKIE, rememberedPeriod } from "./periods";
import { ScopeBar } from "./scope-bar";
import { withParams } from "./search-params";
import { View } from "./view";
import { ZoneCookie } from "./zone-cookie";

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
  /** Its bare address opens on the period last chosen. */
  reopensPeriod?: true;
}

async function reopenPeriod(view: View, path: string) {
  const period = rememberedPeriod((await cookies()).get(PERIOD_COOKIE)?.value ?? "", dayAt(Date.now(), view.tz));
  if (period) redirect(view.href(path, period));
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
  const { isScoped, withoutPeriod, worksWithoutData, shows } = settings;
  if (shows && !view.params.id)
    return {
      body: <Empty title={`This link names no ${shows.title.toLowerCase()}`}>{wayBack(view, settings, true)}</Empty>,
    };
  try {
    if (!isScoped) return { body: await render(view) };
    const { has_data, dated } = await view.ask("contents");
    if (!has_data) return { body: worksWithoutData ? await render(view) : <FirstRun view={view} /> };
    const { gaps } = settings.showsGaps ? { gaps: [] } : (await view.ask("spend")).total;
    return {
      body: (
        <>
          <Gaps view={view} total={{ gaps: gaps.filter(({ kind }) => kind === "lost" || kind === "pruned") }} />
          {await render(view)}
        </>
      ),
      controls: <ScopeBar tz={view.tz} dated={dated} unset={withoutPeriod?.(view)} />,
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
    return {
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
    if (settings.reopensPeriod && Object.keys(await searchParams).length === 0) await reopenPeriod(view, settings.path);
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
