import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { counted, dayName, dollarRange, dollars, dollarsInDetail } from "@/lib/format";

const RESULTS: Record<string, React.ReactNode> = {
  as_predicted: <Badge tone="good">As predicted</Badge>,
  cheaper_than_predicted: <Badge tone="good">Cheaper than predicted</Badge>,
  dearer_than_predicted: <Badge tone="warn">Costlier than predicted</Badge>,
  cannot_tell: <Badge tone="unsure">Too few to tell</Badge>,
};

export async function Changes({ view }: { view: View }) {
  const result = await view.ask("changes");
  const { changes } = result;
  const title = "Did a change of settings save what was predicted?";
  if (changes.length === 0)
    return (
      <Card
        id="changes"
        title={title}
        about={`${view.params.from || view.params.to ? "None in this period." : "None in these logs."} A change of model, cache, cap or limit appears here once 10 requests in a row ran under it.`}
      />
    );
  return (
    <Card
      id="changes"
      title={title}
      about={`Together they saved ${dollars(result.saving_usd)} in ${view.params.from || view.params.to ? "the chosen period" : "all the logs"}: the requests since, replayed under the old settings, less what they cost. Before, Predicted and After are for one call or request.`}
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
            prose: (row) => (
              <>
                {row.result === "as_predicted" && Number(row.saving_usd) < 0 ? (
                  <Badge tone="warn">Costs more, as predicted</Badge>
                ) : (
                  RESULTS[row.result]
                )}
                <Under>{row.note}</Under>
              </>
            ),
          },
          {
            head: "Before",
            figure: (row) => (
              <>
                {dollarsInDetail(row.per_call_before_usd)}
                <Under>{counted(row.calls_before, row.unit)}</Under>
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
                <Under>{counted(row.calls_after, row.unit)}</Under>
              </>
            ),
          },
          {
            head: "Saved",
            figure: ({ saving_usd, predicted_saving_low_usd: low, predicted_saving_high_usd: high }) => (
              <>
                <b className="font-semibold">{dollars(saving_usd)}</b>
                <Under>predicted {low ? dollarRange(low, high) : `at most ${dollars(high)}`}</Under>
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}
