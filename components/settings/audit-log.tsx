import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { detailsText, sentenceCase, timeName } from "@/lib/format";

const ROWS = 25;
const WAYS = { page: "Page", api: "API", command: "Command" };

export async function AuditLog({ view }: { view: View }) {
  const { changes, next_cursor } = await view.ask("audit", { cursor: view.params.cursor, limit: ROWS });
  if (changes.length === 0) return null;
  return (
    <Card
      id="audit"
      title="Audit log"
      about="Every change, the latest first. Nobody can edit it here."
      csv={view.wholeCsv("/audit", "changes")}
    >
      <Table
        label="Audit log"
        rows={changes}
        columns={[
          { head: "When", text: ({ at }) => timeName(at, view.tz) },
          { head: "Who", text: ({ who }) => who ?? <span className="text-muted">Anyone on this machine</span> },
          { head: "By", text: ({ via }) => WAYS[via] },
          {
            head: "What",
            prose: ({ action, details }) => (
              <>
                {sentenceCase(action)} <span className="text-muted wrap-anywhere">{detailsText(details)}</span>
              </>
            ),
          },
        ]}
      />
      {next_cursor && <Link href={view.href("/settings/access#audit", { cursor: next_cursor })}>Earlier changes</Link>}
    </Card>
  );
}
