import type { View } from "@/components/shell/view";
import { OutcomeBadge, RoleName } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager } from "@/components/ui/pills";
import { Table } from "@/components/ui/table";
import { count, dollars, dollarsInDetail, duration, modelName, percent, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { parseUsd, usd } from "@/lib/usage/pricing/money";

type Step = Answer<"conversation">["timeline"][number];

const PAGE_STEPS = 200;
const MOST_BARS = 120;

/** Enough of the steps to draw, each with the cost up to it. */
export function withRunningTotals(timeline: Step[]) {
  const stride = Math.ceil(timeline.length / MOST_BARS);
  let advisor = 0n;
  return timeline
    .map(({ role, cost_usd, cumulative_usd }, index) => {
      if (role === "advisor") advisor += parseUsd(cost_usd ?? "0");
      return { step: index + 1, advisor_usd: usd(advisor), rest_usd: usd(parseUsd(cumulative_usd) - advisor) };
    })
    .filter(({ step }) => (timeline.length - step) % stride === 0);
}

function cacheOf({ cache_read_tokens: read, prompt_tokens, outcome, would_hit_5m, would_hit_1h }: Step): string {
  if (read === null || !prompt_tokens) return "";
  if (read > 0) return `${outcome ? "Hit, " : ""}${percent(read / prompt_tokens)} read`;
  return would_hit_5m ? "Would hit at 5m" : would_hit_1h ? "Would hit at 1h" : "No hit";
}

export function Timeline({ view, conversation }: { view: View; conversation: Answer<"conversation"> }) {
  const { conversation: id, timeline } = conversation;
  const start = Math.max(0, Number(view.params.cursor) || 0);
  const threads = [...new Set(timeline.flatMap((step) => step.thread ?? []))];
  const page = (cursor: number) => view.href("/conversation#timeline", { id, cursor: String(cursor) });
  return (
    <Card
      id="timeline"
      title="Timeline"
      about={`Times are in ${view.tz}. A gap runs from the advisor's call before in the same thread.`}
      csv={view.wholeCsv(`/conversations/${encodeURIComponent(id)}`, "timeline")}
    >
      <Table
        label="The conversation's steps"
        rows={timeline.slice(start, start + PAGE_STEPS)}
        rowClass={(step) => step.role === "advisor" && "bg-advisor/8"}
        columns={[
          {
            head: "Time",
            text: (step) => <span className="tabular-nums">{timeName(step.time, view.tz, "clock")}</span>,
          },
          {
            head: "Step",
            text: (step) => (
              <>
                <RoleName of={step.role} />{" "}
                <span className="text-[13px] text-muted">
                  {step.model && modelName(step.model)}
                  {step.thread && ` · subagent ${threads.indexOf(step.thread) + 1}`}
                </span>
              </>
            ),
          },
          {
            head: "Cost",
            figure: (step) =>
              step.response_id ? (
                <Link href={view.href("/response", { id: step.response_id })}>{dollarsInDetail(step.cost_usd)}</Link>
              ) : (
                "Not logged"
              ),
          },
          {
            head: "Outcome",
            text: (step) =>
              step.outcome && <OutcomeBadge outcome={step.outcome}>{step.error_code ?? undefined}</OutcomeBadge>,
          },
          { head: "Prompt", figure: (step) => count(step.prompt_tokens) },
          { head: "Output", figure: (step) => count(step.output_tokens) },
          { head: "Cache", figure: cacheOf },
          { head: "Gap", figure: (step) => step.outcome && duration(step.gap_ms) },
          { head: "Wait", figure: (step) => step.outcome && duration(step.wait_ms) },

          {
            head: "So far",
            figure: (step) => (conversation.cost_usd === null ? dollars(null) : dollars(step.cumulative_usd)),
          },
        ]}
      />
      <Pager first={start > 0 && page(0)} next={start + PAGE_STEPS < timeline.length && page(start + PAGE_STEPS)} />
    </Card>
  );
}
