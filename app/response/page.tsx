import { CallOutcome, costOfCall } from "@/components/advice/calls";
import { priceFormFor } from "@/components/overview/gaps";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { RoleName } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Facts, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import {
  alignedDollars,
  count,
  dollarsInDetail,
  duration,
  exactDollars,
  modelName,
  SOURCE_NAMES,
  timeName,
} from "@/lib/format";
import { OUTCOME_NAMES } from "@/lib/headroom";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "Response" };

const ITEMS = {
  input: "Input",
  cache_read: "Cache read",
  write_5m: "Cache write, 5m",
  write_1h: "Cache write, 1h",
  output: "Output",
  searches: "Web searches",
  reported: "Reported by the client, beyond its tokens",
};
const TIME_SOURCES = { logged: "", given: " (given at import)", inferred: " (inferred from its id)" };

interface IterationProps {
  view: View;
  iteration: Answer<"response">["iterations"][number];
  namesRole: boolean;
  formatCost(cost: string | null): string;
}

function Iteration({ view, iteration, namesRole, formatCost }: IterationProps) {
  const { role, model, cost_usd, call, charges, modifiers, in_top_level_usage } = iteration;
  const remarks = [
    charges.length > 0 && !in_top_level_usage && "Not in the top-level usage",
    call?.max_tokens && `Cap ${count(call.max_tokens)}`,
    call?.wait_ms && `Waited ${duration(call.wait_ms)}`,
    ...modifiers.map(
      ({ name, prompt_factor, output_factor }) =>
        `${name}: × ${prompt_factor}${output_factor === prompt_factor ? "" : `, output × ${output_factor}`}`,
    ),
  ].filter(Boolean);
  return (
    <li className="grid gap-x-8 gap-y-2 border-t border-line py-3 last:pb-0 md:grid-cols-2">
      <div className="flex min-w-0 flex-col gap-1 wrap-anywhere">
        <span className="font-medium">
          {namesRole && (
            <>
              <RoleName of={role} /> ·{" "}
            </>
          )}
          {modelName(model)}
        </span>
        {call && (
          <span>
            <CallOutcome call={call} />
          </span>
        )}
        {remarks.length > 0 && <span className="text-[13px] text-muted">{remarks.join(" · ")}</span>}
      </div>
      <div className="grid grid-cols-[1fr_auto] content-start gap-x-4 gap-y-1 text-right tabular-nums sm:grid-cols-[1fr_auto_7rem]">
        {charges.map(({ item, count: amount, rate_usd, cost_usd: cost }) => (
          <div key={item} className="col-span-full grid grid-cols-subgrid">
            <span className="text-left text-muted max-sm:col-span-full">{ITEMS[item]}</span>
            <span className="max-sm:text-left">
              {item !== "reported" && (
                <>
                  {count(amount)} × {exactDollars(rate_usd)}{" "}
                  <span className="text-muted">/ {item === "searches" ? "1,000" : "M"}</span>
                </>
              )}
            </span>
            <span>{formatCost(cost)}</span>
          </div>
        ))}
        <span className="col-span-full font-semibold">
          {cost_usd !== null ? (
            formatCost(cost_usd)
          ) : charges.length ? (
            <Link href={priceFormFor(view, model)}>Unpriced</Link>
          ) : (
            call && costOfCall(call)
          )}
        </span>
      </div>
    </li>
  );
}

const PAGE = { path: "/response", shows: { title: "Response", listedOn: "/advice", plural: "advisor calls" } };

export default definePage(PAGE, async (view) => {
  const response = await view.ask("response", { id: view.params.id });
  const { cost_usd, advisor_usd, advisor_calls, time, time_source, advisor_options: options } = response;
  const formatCost = alignedDollars(response.charges.map((charge) => charge.cost_usd));
  const isPartlyUnpriced = response.charges.some((charge) => charge.cost_usd === null);
  const namesRole = response.iterations.some(({ role }) => role !== "executor");
  const advisorPart =
    advisor_usd === null
      ? ", without the advisor's cost, which is unknown"
      : `, of which ${dollarsInDetail(advisor_usd)} is the advisor's`;
  return (
    <>
      <Verdict>
        {cost_usd === null
          ? "Its cost is unknown."
          : `${isPartlyUnpriced ? "Its priced part" : "It"} cost ${dollarsInDetail(cost_usd)}${advisor_calls ? advisorPart : ""}.`}
        {response.unfinished && " It was logged before it ended, so its output is understated."}
        {response.kind === "run" && " This is what a claude -p run used beyond the responses that its logs show."}
      </Verdict>
      <Card title={response.id}>
        <Facts
          facts={{
            Time:
              time && time_source
                ? `${timeName(time, view.tz)} ${view.tz}${TIME_SOURCES[time_source]}`
                : timeName(time, view.tz),
            Conversation: (
              <Link href={view.href("/conversation", { id: response.conversation })}>{response.conversation}</Link>
            ),
            Source: SOURCE_NAMES[response.source],
            Subagent: response.thread,
            Person: response.user,
            Project: response.project,
            Branch: response.branch,
            Tags: Object.entries(response.tags)
              .map(([key, value]) => `${key}: ${value}`)
              .join(", "),
            Effort: response.effort,
            Limit: response.limit && OUTCOME_NAMES[response.limit],
            "Agent type": response.agent_type,
            Skill: response.skill,
            "Tools called": response.tools.join(", "),
            Took: response.duration_ms !== null && duration(response.duration_ms),
            "Service tier": response.service_tier,
            "Stop reason": response.stop_reason,
            "Advisor options":
              options &&
              (Object.entries(options)
                .map(([name, value]) => `${name} ${value}`)
                .join(", ") ||
                "None set"),
          }}
        />
      </Card>
      <Card
        title="Iterations, in order"
        about="Tokens × the rate per million, with any modifier already applied."
        csv={view.wholeCsv(`/responses/${encodeURIComponent(response.id)}`, "charges")}
      >
        <ol>
          {response.iterations.map((iteration, index) => (
            <Iteration key={index} {...{ view, iteration, namesRole, formatCost }} />
          ))}
        </ol>
      </Card>
      {response.origins.length > 0 && (
        <Card title="Imported from" csv={view.wholeCsv(`/responses/${encodeURIComponent(response.id)}`, "origins")}>
          <Table
            label="Imports that had this response"
            rows={response.origins}
            columns={[
              {
                head: "Import",
                text: (origin) => (
                  <Link href={view.href("/import", { id: String(origin.import_id) })}>
                    {timeName(origin.imported_at, view.tz)}
                  </Link>
                ),
              },
              { head: "File", prose: (origin) => <span className="wrap-anywhere">{origin.file}</span> },
              { head: "Line", figure: (origin) => count(origin.line) },
            ]}
          />
        </Card>
      )}
    </>
  );
});
