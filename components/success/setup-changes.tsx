import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { count, counted, dayName, dollars, percent } from "@/lib/format";
import { Points, ResultBadge } from "./parts";

const side = (rate: number, tasks: number, cost: string | null) => (
  <>
    {percent(rate)}
    <Under>
      {counted(tasks, "task")}
      {cost && `, ${dollars(cost)} a success`}
    </Under>
  </>
);

export async function SetupChanges({ view }: { view: View }) {
  const { success: changes } = await view.ask("changes");
  if (changes.length === 0) return null;
  return (
    <Card
      title="Did success hold?"
      about="A team's scores under a new cap, model or effort, beside those under the setup before. Its tasks may have changed as well."
      csv={view.csv("/changes", "success")}
    >
      <Table
        label="Success across changes"
        rows={changes}
        columns={[
          {
            head: "Change",
            prose: (row) => (
              <span className="wrap-anywhere">
                {row.change}
                <Under>
                  {dayName(row.day, true)} ·{" "}
                  <Link
                    className="quiet-link"
                    href={view.narrowed("/success", row.filter, { name: row.name, from: null, to: null })}
                  >
                    {row.team}: {row.name}
                  </Link>
                </Under>
              </span>
            ),
          },
          {
            head: "Result",
            text: (row) => (
              <>
                <ResultBadge of={row.result} />
                <Under>{row.result === "cannot_tell" && `about ${count(row.more_tasks)} more tasks a side`}</Under>
              </>
            ),
          },
          {
            head: "Before",
            figure: (row) => side(row.before_rate, row.conversations_before, row.per_success_before_usd),
          },
          { head: "After", figure: (row) => side(row.after_rate, row.conversations_after, row.per_success_after_usd) },
          { head: "Points", figure: (row) => <Points of={row} /> },
        ]}
      />
    </Card>
  );
}
