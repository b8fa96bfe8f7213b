import type { View } from "@/components/shell/view";
import { Badge, OutcomeBadge, RoleName } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager } from "@/components/ui/pills";
import { Table, Under } from "@/components/ui/table";
import { CAUSES } from "@/lib/analysis/miss-causes";
import { dayAt } from "@/lib/calendar";
import { count, dayName, dollars, dollarsInDetail, duration, modelName, percent, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export type Step = Answer<"conversation">["timeline"][number];

const PAGE_STEPS = 200;

const ADDED_BY: Record<string, string> = { user: "the user", advice: "advice", tool: "tools" };

const toolList = (tools: string[]) =>
  [...new Set(tools)].map((tool) => tool.replace(/^mcp__(.+?)__/, "$1: ")).join(", ");

/** Steps count from 1. */
export const linkToStep = (view: View, id: string, step: number) =>
  view.href(`/conversation#step-${step}`, {
    id,
    cursor: step > PAGE_STEPS ? String(step - 1 - ((step - 1) % PAGE_STEPS)) : null,
  });

/** Each step with its number, and with its day where it is the first of that day. */
function withDays(steps: Step[], start: number, tz: string) {
  const days = steps.map(({ time }) => time && dayAt(Date.parse(time), tz));
  return steps.map((step, index) => ({
    ...step,
    number: start + index + 1,
    day: days[index] !== days[index - 1] && days[index],
  }));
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
  const hasAdvice = conversation.advisor_calls > 0;
  const page = (cursor: number) => view.href("/conversation#timeline", { id, cursor: String(cursor) });
  return (
    <Card
      id="timeline"
      title="Timeline"
      about={`Times are in ${view.tz}.`}
      csv={view.wholeCsv(`/conversations/${encodeURIComponent(id)}`, "timeline")}
    >
      <Table
        label="The conversation's steps"
        rows={withDays(timeline.slice(start, start + PAGE_STEPS), start, view.tz)}
        rowId={(step) => `step-${step.number}`}
        rowClass={(step) => step.role === "advisor" && "bg-advisor/8"}
        columns={[
          {
            head: "Time",
            text: (step) => (
              <span className="tabular-nums">
                {step.day && <b className="block text-xs font-semibold">{dayName(step.day)}</b>}
                {timeName(step.time, view.tz, "clock")}
              </span>
            ),
          },
          {
            head: "Step",
            text: (step) => (
              <>
                {(hasAdvice || step.role !== "executor") && (
                  <>
                    <RoleName of={step.role} />{" "}
                  </>
                )}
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
            head: "What happened",
            text: (step) =>
              step.miss_cause ? (
                <>
                  <Badge tone="warn">
                    Cache miss, {step.wasted_usd === null ? "unpriced" : `${dollars(step.wasted_usd)} lost`}
                  </Badge>
                  <Under>{CAUSES[step.miss_cause].name}</Under>
                </>
              ) : (
                (step.outcome && <OutcomeBadge outcome={step.outcome}>{step.error_code ?? undefined}</OutcomeBadge>) ||
                (step.tools.length > 0 && <span className="text-muted">Called {toolList(step.tools)}</span>)
              ),
          },
          {
            head: "Prompt",
            figure: (step) => (
              <>
                {count(step.prompt_tokens)}
                {step.added_origin && (
                  <Under>
                    <span className="ml-auto block max-w-48 truncate">
                      +{count(step.added_tokens)} from {toolList(step.added_tools) || ADDED_BY[step.added_origin]}
                    </span>
                  </Under>
                )}
              </>
            ),
          },
          { head: "Output", figure: (step) => count(step.output_tokens) },
          { head: "Cache", figure: cacheOf },
          hasAdvice && { head: "Since last advice", figure: (step) => step.outcome && duration(step.gap_ms) },
          hasAdvice && { head: "Waited", figure: (step) => step.outcome && duration(step.wait_ms) },
          {
            head: "Cost so far",
            figure: (step) => dollars(conversation.cost_usd && step.cumulative_usd),
          },
        ]}
      />
      <Pager first={start > 0 && page(0)} next={start + PAGE_STEPS < timeline.length && page(start + PAGE_STEPS)} />
    </Card>
  );
}
