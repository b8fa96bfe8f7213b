import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { counted, dayName, dollarRange, dollars, dollarsInDetail } from "@/lib/format";
import type { Answer } from "@/lib/reports";

const RESULTS: Record<string, React.ReactNode> = {
  as_predicted: <Badge tone="good">As predicted</Badge>,
  cheaper_than_predicted: <Badge tone="good">Cheaper than predicted</Badge>,
  dearer_than_predicted: <Badge tone="warn">Costlier than predicted</Badge>,
  cannot_tell: <Badge tone="unsure">Too noisy to tell</Badge>,
};

export function Changes({ view, changes }: { view: View; changes: Answer<"changes">["changes"] }) {
  const title = "Did a change of settings save what was predicted?";
  if (changes.length === 0)
    return (
      <Card
        title={title}
        about={`${view.params.from || view.params.to ? "None in this period." : "None in these logs."} A change of advisor, caching or cap appears here once there are 10 calls on each side of it.`}
      />
    );
  return (
    <Card
      title={title}
      about="The cost of one advisor call before and after each change, beside what the simulators expected."
      csv={view.csv("/changes", "changes")}
    >
      <Table
        label="Changes of settings"
        rows={changes}
        columns={[
          {
            head: "Change",
            text: (row) => (
              <>
                {row.change}
                <Under>
                  {dayName(row.day, true)} ·{" "}
                  <Link
                    className="quiet-link"
                    href={view.narrowed("/compare", row.filter, {
                      from: row.day,
                      to: row.after_to,
                      vs_from: row.before_from,
                      vs_to: row.before_to,
                    })}
                  >
                    {row.team}
                  </Link>
                </Under>
              </>
            ),
          },
          {
            head: "Result",
            text: (row) => (
              <>
                {RESULTS[row.result]}
                <Under>{row.note}</Under>
              </>
            ),
          },
          {
            head: "Before",
            figure: (row) => (
              <>
                {dollarsInDetail(row.per_call_before_usd)}
                <Under>{counted(row.calls_before, "call")}</Under>
              </>
            ),
          },
          {
            head: "Predicted",
            figure: (row) =>
              row.predicted_high_usd
                ? dollarRange(row.predicted_low_usd, row.predicted_high_usd, dollarsInDetail)
                : `${dollarsInDetail(row.predicted_low_usd)} or more`,
          },
          {
            head: "After",
            figure: (row) => (
              <>
                {dollarsInDetail(row.per_call_after_usd)}
                <Under>{counted(row.calls_after, "call")}</Under>
              </>
            ),
          },
          {
            head: "Saved on those calls",
            figure: ({ saving_usd, noise_usd, predicted_saving_low_usd: low, predicted_saving_high_usd: high }) => (
              <>
                <b className="font-semibold">{dollars(saving_usd)}</b>{" "}
                <span className="text-xs text-muted">± {dollars(noise_usd)}</span>
                <Under>predicted {low ? dollarRange(low, high) : `at most ${dollars(high)}`}</Under>
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}
