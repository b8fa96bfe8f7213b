import type { View } from "@/components/shell/view";
import { OutcomeBadge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager, Pills } from "@/components/ui/pills";
import { Table } from "@/components/ui/table";
import { count, dollarsInDetail, pairName, sentenceCase, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { OUTCOMES } from "@/lib/usage/row";

type Call = Omit<
  Answer<"advice">["calls"][number],
  "team" | "project" | "response_id" | "conversation" | "time_source"
>;

const EVIDENCE = {
  stop_reason: "stop_reason is max_tokens",
  marker: "ends with the truncation marker",
  output_at_cap: "output reached the cap",
};

export function CallOutcome({ call }: { call: Call }) {
  const reason = call.evidence
    ? EVIDENCE[call.evidence]
    : (call.error_code ?? (call.outcome === "unknown" && "logged without its content"));
  return (
    <>
      <OutcomeBadge outcome={call.outcome ?? "unknown"} />{" "}
      {reason && <span className="text-[13px] text-muted">{reason}</span>}
    </>
  );
}

export function costOfCall({ cost_usd, unmetered, output_tokens }: Call): string {
  if (cost_usd !== null) return dollarsInDetail(cost_usd);
  return unmetered ? "Unmetered" : output_tokens === null ? "No tokens" : "Unpriced";
}

export function Calls({
  view,
  list,
  total,
}: {
  view: View;
  list: Answer<"advice">;
  total: Answer<"outcomes">["total"];
}) {
  const { outcome, error_code, cap, unmetered, cursor } = view.params;
  const chosen = { outcome, error_code, cap, unmetered };
  const here = (changes: Parameters<View["href"]>[1]) => view.href("/advice#calls", changes);
  const choices = [
    { name: "All", href: here({ cap }), isCurrent: !outcome && !error_code && !unmetered },
    ...OUTCOMES.filter((one) => total[`${one}_calls`] > 0 || one === outcome).map((one) => ({
      name: sentenceCase(one),
      href: here({ cap, outcome: one }),
      isCurrent: one === outcome,
    })),
    ...(total.unmetered_calls > 0
      ? [{ name: "Unmetered", href: here({ cap, unmetered: "true" }), isCurrent: Boolean(unmetered) }]
      : []),
    ...(error_code ? [{ name: `${error_code} ×`, href: here({ ...chosen, error_code: null }), isCurrent: true }] : []),
    ...(cap ? [{ name: `Cap ${count(Number(cap))} ×`, href: here({ ...chosen, cap: null }), isCurrent: true }] : []),
  ];
  return (
    <Card
      id="calls"
      title="Calls"
      about={`Newest first, in ${list.tz}. Click a cost to see its tokens and rates.`}
      csv={view.csv("/advice", "calls", chosen)}
    >
      <Pills label="Outcome" choices={choices} />
      {unmetered && (
        <p className="text-muted">
          These calls gave advice, but their log lines lack usage.iterations. Importing a fuller log of the same
          responses adds their cost.
        </p>
      )}
      {list.calls.length === 0 ? (
        <p className="py-4 text-muted">No call matches. Choose another outcome.</p>
      ) : (
        <Table
          label="Advisor calls"
          rows={list.calls}
          columns={[
            {
              head: "Time",
              text: (call) => (
                <Link className="quiet-link tabular-nums" href={view.href("/conversation", { id: call.conversation })}>
                  {timeName(call.time, list.tz)}
                  {call.time_source === "inferred" && " (inferred)"}
                </Link>
              ),
            },
            {
              head: "Cost",
              figure: (call) => <Link href={view.href("/response", { id: call.response_id })}>{costOfCall(call)}</Link>,
            },
            { head: "Outcome", text: (call) => <CallOutcome call={call} /> },
            list.calls.some((call) => call.team ?? call.project) && {
              head: "Team or project",
              name: (call) => call.team ?? call.project,
            },
            { head: "Pair", text: (call) => pairName(call.executor_model, call.advisor_model) },
            { head: "Prompt", figure: (call) => count(call.prompt_tokens) },
            { head: "Output", figure: (call) => count(call.output_tokens) },
            { head: "Cap", figure: (call) => count(call.max_tokens) },
          ]}
        />
      )}
      <Pager
        first={Boolean(cursor) && here(chosen)}
        next={Boolean(list.next_cursor) && here({ ...chosen, cursor: list.next_cursor })}
      />
    </Card>
  );
}
