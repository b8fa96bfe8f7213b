import { cache } from "react";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Notes } from "@/components/ui/prose";
import { daysName, KIND_NAMES } from "@/lib/analysis/anomalies/names";
import { count, dayName, dollars } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { SpendChart } from "./spend-chart";

const SHOWN_AT_FIRST = 4;

/** The chart and the list share one answer. */
const anomaliesIn = cache((view: View) => view.ask("anomalies"));

export async function MarkedSpendChart({ view, overview }: { view: View; overview: Answer<"overview"> }) {
  const { anomalies } = await anomaliesIn(view);
  const marks = anomalies.map(({ day, kind }) => ({
    day,
    label: KIND_NAMES[kind],
  }));
  return <SpendChart view={view} overview={overview} marks={marks} />;
}

type Anomaly = Answer<"anomalies">["anomalies"][number];

/** Leads to a budget that is filled in. No sender knows a project, so it keeps only the team, or else the source. */
function StopTheNext({ view, anomaly: { filter, limit_usd: cap } }: { view: View; anomaly: Anomaly }) {
  const own = filter.find((one) => /^team=./.test(one)) ?? filter.find((one) => one.startsWith("source="));
  const name = `Runaways in ${own?.replace(/^\w+=/, "") ?? "all traffic"}`.slice(0, 100);
  const href = view.href("/settings/budgets#add", { from: null, to: null, filter: own ? [own] : null, name, cap });
  return (
    <p className="-mt-1.5 pb-2.5 text-[13px] sm:pl-53">
      <Link href={href}>Stop the next one at {dollars(cap)}</Link>
    </p>
  );
}

function Rows({ view, anomalies }: { view: View; anomalies: Anomaly[] }) {
  return (
    <ul className="divide-y divide-line">
      {anomalies.map((one) => (
        <li key={`${one.signal} ${one.day} ${one.cause}`}>
          <Link
            href={one.link}
            className="grid grid-cols-[1fr_auto] gap-x-5 gap-y-1 py-2.5 hover:bg-well sm:grid-cols-[12rem_1fr_auto]"
          >
            <span className="flex flex-col">
              <Badge tone="warn">{KIND_NAMES[one.kind]}</Badge>
              <span className="text-[13px] text-muted">{daysName(one)}</span>
            </span>
            <span className="min-w-0 wrap-anywhere max-sm:order-last max-sm:col-span-2">
              {one.day !== one.last_day && `${dayName(one.day)}: `}
              {one.cause}
            </span>
            {one.excess_usd && (
              <span className="flex flex-col text-right">
                <span className="font-medium tabular-nums">{dollars(one.excess_usd)}</span>
                <span className="text-[13px] text-muted">above the usual</span>
              </span>
            )}
          </Link>
          {one.limit_usd && view.canChange && <StopTheNext view={view} anomaly={one} />}
        </li>
      ))}
    </ul>
  );
}

export async function Anomalies({ view }: { view: View }) {
  const { verdict, anomalies, unjudged_workloads: unjudged } = await anomaliesIn(view);
  if (anomalies.length === 0) return <Notes lines={[verdict]} />;
  const earlier = anomalies.slice(SHOWN_AT_FIRST);
  return (
    <Card id="anomalies" title="Anomalies" csv={view.csv("/anomalies", "anomalies")}>
      <Rows view={view} anomalies={anomalies.slice(0, SHOWN_AT_FIRST)} />
      {earlier.length > 0 && (
        <details>
          <summary className="w-fit font-medium text-link">{count(earlier.length)} earlier</summary>
          <Rows view={view} anomalies={earlier} />
        </details>
      )}
      <Method
        lines={[
          "Each team or project is set against its own four weeks before, and its spend against days of the week that are alike.",
          "The sentence describes an anomaly's first day. The amount covers all its days and is an estimate: what they cost beyond a usual day's level.",
          unjudged.length > 0 && `These had too little history to judge: ${unjudged.join(", ")}.`,
        ]}
      />
    </Card>
  );
}
