import { linkToStep } from "@/components/conversations/timeline";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notes } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { count, counted, duration, listed, percent, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Patterns = Answer<"patterns">;

export function practiceVerdict({ total }: Patterns) {
  const { writing_conversations: writing, before_first_write_share: before, after_last_write_share: after } = total;
  if (writing > 0)
    return `Of ${counted(writing, "conversation")} that wrote something, ${percent(before)} consulted before their first write and ${percent(after)} after their last. ${percent(total.consulted_neither / writing)} did neither.`;
  if (total.offered_conversations === 0)
    return "These logs do not show which conversations were offered the advisor, so they cannot tell whether it is asked in time.";
  return total.unknown_conversations > 0
    ? "These logs do not name the tools that were called, so they cannot tell whether the advisor is asked in time."
    : "No conversation called a tool that counts as a write.";
}

function whatWasMissed({ calls, ...row }: Patterns["missed"][number]) {
  if (calls === 0) return "Never consulted";
  if (row.consulted_before_first_write) return "No advice after its last write";
  return row.consulted_after_last_write ? "No advice before its first write" : "Advice only between its writes";
}

export function Practice({ view, patterns }: { view: View; patterns: Patterns }) {
  const { total, by_workload, missed, write_tools } = patterns;
  const telling = by_workload.filter((row) => row.writing_conversations + row.timed_calls > 0);
  return (
    <>
      <Card
        id="practice"
        title="When it is consulted, and how long that takes"
        about="Anthropic advises a call before the first write, and one more before finishing."
        csv={view.csv("/patterns", "by_workload")}
      >
        {telling.length > 0 && (
          <Table
            label="Practice by workload"
            rows={telling}
            columns={[
              {
                head: "Workload",
                text: (row) => (
                  <Link className="quiet-link" href={view.narrowed("/advice/patterns", row.filter)}>
                    {row.workload}
                  </Link>
                ),
              },
              { head: "Before the first write", figure: (row) => percent(row.before_first_write_share) },
              { head: "After the last write", figure: (row) => percent(row.after_last_write_share) },
              { head: "Conversations that wrote", figure: (row) => count(row.writing_conversations) },
              { head: "Median wait", figure: (row) => duration(row.median_wait_ms) },
              { head: "95th percentile", figure: (row) => duration(row.p95_wait_ms) },
              { head: "Share of the time", figure: (row) => percent(row.median_wait_share) },
            ]}
          />
        )}
        <Notes
          lines={[
            total.unknown_conversations > 0 &&
              `${counted(total.unknown_conversations, "conversation")} called tools that the logs do not name. Import older logs again, and log each response's content.`,
            by_workload.some((row) => row.calls > 0 && row.timed_calls === 0) &&
              "Only a stream shows the wait. To time it, stream the response through the middleware or the proxy, or log each event with its time.",
            `These tools count as writes: ${listed(write_tools)}.`,
          ]}
        />
        {view.canChange && (
          <details className="text-[13px]">
            <summary className="mb-2 w-fit text-muted hover:text-link">Change which tools write…</summary>
            <ActionForm method="PUT" route="/write-tools" submit="Save" className="">
              <FormField
                key={write_tools.join()}
                label="Their names, with commas between. Leave it empty for the usual ones."
                name="tools"
                defaultValue={write_tools.join(", ")}
              />
            </ActionForm>
          </details>
        )}
      </Card>
      {missed.length > 0 && (
        <Card title="The latest conversations that missed a call" csv={view.csv("/patterns", "missed")}>
          <Table
            label="Conversations that missed a call"
            rows={missed}
            columns={[
              {
                head: "Conversation",
                name: (row) => (
                  <Link className="quiet-link" href={linkToStep(view, row.conversation, row.first_write_step)}>
                    {row.conversation}
                  </Link>
                ),
              },
              { head: "What it missed", text: whatWasMissed },
              { head: "Workload", text: (row) => row.workload },
              { head: "First write", text: (row) => timeName(row.first_write_at, view.tz) },
            ]}
          />
        </Card>
      )}
    </>
  );
}
