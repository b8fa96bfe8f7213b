import type { SearchParams } from "nuqs/server";
import type { ReactNode } from "react";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { describeError } from "@/lib/errors";
import { FirstRun } from "./first-run";
import { Header, SectionTabs } from "./navigation";
import { ScopeBar } from "./scope-bar";
import { View } from "./view";
import { ZoneCookie } from "./zone-cookie";

interface PageSettings {
  path: string;
  title: string;
  /** It reports on logs under a period and filters. */
  isScoped?: true;
  /** What it shows where no period is chosen, if not all the data. */
  withoutPeriod?(view: View): string | undefined;
  /** It has something to show before any import. */
  worksWithoutData?: true;
}

async function contentOf(
  view: View,
  { path, isScoped, withoutPeriod, worksWithoutData }: PageSettings,
  render: (view: View) => Promise<ReactNode>,
) {
  try {
    if (!isScoped) return { body: await render(view) };
    const { has_data, dated } = await view.ask("contents");
    if (!has_data) return { body: worksWithoutData ? await render(view) : <FirstRun view={view} /> };
    return {
      body: await render(view),
      controls: <ScopeBar tz={view.tz} dated={dated} unset={withoutPeriod?.(view)} />,
    };
  } catch (error) {
    const { code, message } = describeError(error);
    if (code === "internal") throw error;
    const home = code === "not_found" ? "/" : path;
    return {
      body: (
        <Empty title={code === "not_found" ? "Not found" : "This cannot be shown"}>
          <p role="alert">{message}</p>
          <Link className="button" href={view.isSample ? `${home}?data=sample` : home}>
            {home === path ? "Start from the defaults" : "Go to Overview"}
          </Link>
        </Empty>
      ),
    };
  }
}

/** The frame around every page, with the states that they share: no data yet, and a question that cannot be answered. */
export function definePage(settings: PageSettings, render: (view: View) => Promise<ReactNode>) {
  return async function Page({ searchParams }: { searchParams: Promise<SearchParams> }) {
    const view = await View.load(searchParams);
    const { body, controls } = await contentOf(view, settings, render);
    return (
      <>
        <ZoneCookie inUse={view.params.tz ? undefined : view.tz} />
        <Header view={view} path={settings.path} />
        <main id="content" className="mx-auto flex max-w-6xl flex-col gap-5 px-4 pt-6 pb-16">
          <div className="flex flex-wrap items-center justify-between gap-3">
            <h1 className="text-2xl font-semibold tracking-tight">{settings.title}</h1>
            {controls}
          </div>
          <SectionTabs view={view} path={settings.path} />
          {body}
        </main>
      </>
    );
  };
}
