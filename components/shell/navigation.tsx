import clsx from "clsx";
import { FlaskConical } from "lucide-react";
import { ActionButton } from "@/components/forms/action-button";
import { Link } from "@/components/ui/link";
import { filterName, listed } from "@/lib/format";
import { Logo } from "./logo";
import type { View } from "./view";

interface Section {
  name: string;
  path: string;
  tabs?: Record<string, string>;
  /** Pages that belong here but have no tab. */
  details?: string[];
}

const SECTIONS: Section[] = [
  { name: "Overview", path: "/" },
  {
    name: "Explore",
    path: "/explore",
    tabs: {
      "/explore": "Spend",
      "/context": "Context",
      "/conversations": "Conversations",
      "/compare": "Compare",
      "/statement": "Statement",
    },
    details: ["/conversation"],
  },
  {
    name: "Advice",
    path: "/advice",
    tabs: { "/advice": "Outcomes and calls", "/advice/patterns": "How it is used" },
    details: ["/response"],
  },
  { name: "Plans", path: "/plans", tabs: { "/plans": "What to change", "/cache": "Cache" } },
  { name: "Simulator", path: "/simulate" },
  { name: "Worth it", path: "/success" },
  {
    name: "Data",
    path: "/imports",
    tabs: { "/imports": "Imports", "/connect": "Connect" },
    details: ["/import"],
  },
  {
    name: "Settings",
    path: "/settings",
    tabs: {
      "/settings": "Prices",
      "/settings/teams": "Teams",
      "/settings/budgets": "Budgets and alerts",
      "/settings/access": "Access",
    },
  },
];

/** These cover the whole company, so a limited reader is not offered them. */
const OF_THE_WHOLE = ["/imports", "/settings/teams", "/settings/access"];

const isOffered = (view: View, path: string) => !view.isLimited || !OF_THE_WHOLE.includes(path);

const sectionOf = (path: string) =>
  SECTIONS.find((section) => section.path === path || section.tabs?.[path] || section.details?.includes(path));

/** A page is headed by its place in the navigation. Paper has no tabs, so it gets the tab's name. */
export function Heading({ path }: { path: string }) {
  const { name, tabs } = sectionOf(path) ?? {};
  return (
    <>
      <span className="print:hidden">{name}</span>
      <span className="hidden print:inline">{tabs?.[path] ?? name}</span>
    </>
  );
}

export function Header({ view, path }: { view: View; path: string }) {
  const current = sectionOf(path);
  return (
    <header className="border-b border-line bg-card">
      <a href="#content" className="button sr-only focus:not-sr-only focus:absolute focus:m-2 focus:p-2">
        Skip to content
      </a>
      {view.isSample && (
        <p className="bg-warn/10 px-4 py-1.5 text-center text-warn">
          <FlaskConical aria-hidden className="mr-1.5 inline size-4 align-[-3px]" />
          Synthetic sample data, kept apart from your own.{" "}
          <Link href="/" className="font-medium whitespace-nowrap underline underline-offset-2">
            Leave the sample
          </Link>
        </p>
      )}
      {view.visitor?.only && !view.isSample && (
        <p className="bg-well px-4 py-1.5 text-center wrap-anywhere">
          You see only the spend of{" "}
          <b className="font-medium">{listed(view.visitor.only.map((one) => filterName(one)))}</b>.
        </p>
      )}
      <div className="mx-auto flex max-w-6xl flex-wrap items-center gap-x-8 gap-y-2 px-4 py-3">
        <Link href={view.href("/")} className="">
          <Logo />
        </Link>
        <nav aria-label="Main" className="order-last -mx-2.5 flex w-full flex-wrap gap-0.5 md:order-none md:w-auto">
          {SECTIONS.map((section) => (
            <Link
              key={section.path}
              href={view.href(isOffered(view, section.path) ? section.path : "/connect")}
              aria-current={section === current ? "page" : undefined}
              className={clsx(
                "rounded-lg px-2.5 py-1.5 font-medium",
                section === current ? "bg-well" : "text-muted hover:text-ink",
              )}
            >
              {section.name}
            </Link>
          ))}
        </nav>
        {view.visitor?.name && (
          <span className="ml-auto flex items-center gap-2 text-muted">
            <span className="max-w-28 truncate lg:max-w-56">{view.visitor.name}</span>
            <ActionButton method="DELETE" route="/session" thenGoTo="/sign-in" className="quiet-link">
              Sign out
            </ActionButton>
          </span>
        )}
      </div>
    </header>
  );
}

export function SectionTabs({ view, path }: { view: View; path: string }) {
  const { name, tabs } = sectionOf(path) ?? {};
  if (!tabs?.[path]) return null;
  return (
    <nav aria-label={name} className="-mt-1 flex flex-wrap gap-x-5 border-b border-line">
      {Object.entries(tabs)
        .filter(([tab]) => isOffered(view, tab))
        .map(([tab, label]) => (
          <Link
            key={tab}
            href={view.href(tab)}
            aria-current={tab === path ? "page" : undefined}
            className={clsx(
              "-mb-px border-b-2 py-2 font-medium",
              tab === path ? "border-ink" : "border-transparent text-muted hover:text-ink",
            )}
          >
            {label}
          </Link>
        ))}
    </nav>
  );
}
