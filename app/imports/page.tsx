import { ActionButton } from "@/components/forms/action-button";
import { RetentionForm } from "@/components/imports/retention-form";
import { removalQuestion, StatusBadge } from "@/components/imports/summary";
import { Uploader } from "@/components/imports/uploader";
import { OtherWaysIn } from "@/components/shell/first-run";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager } from "@/components/ui/pills";
import { Facts } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { count, counted, dayName, timeName } from "@/lib/format";

export const metadata = { title: "Imports" };

const PAGE_ROWS = 25;
const VIA = { cli: "Command", upload: "Upload", live: "Live", sample: "Sample" };

export default definePage({ path: "/imports" }, async (view) => {
  const { cursor } = view.params;
  const { imports, next_cursor } = await view.ask("imports", { cursor, limit: PAGE_ROWS });
  const { kept_from, retention_days } = await view.ask("contents");
  return (
    <>
      {view.canChange ? (
        <Card title="Add logs" about="A response that is imported twice counts once.">
          <Uploader />
        </Card>
      ) : (
        <ReadOnly view={view} path="/imports" />
      )}
      {imports.length > 0 && (
        <Card title="History" about={`Times are in ${view.tz}.`} csv={view.wholeCsv("/imports", "imports")}>
          <Table
            label="Imports"
            rows={imports}
            columns={[
              {
                head: "Import",
                text: (row) => <Link href={view.href("/import", { id: String(row.id) })}>{row.name}</Link>,
              },
              { head: "Status", text: (row) => <StatusBadge of={row} /> },
              { head: "Started", text: (row) => timeName(row.started_at, view.tz) },
              { head: "By", text: (row) => VIA[row.via] },
              { head: "New", figure: (row) => count(row.responses_new) },
              { head: "Known", figure: (row) => count(row.responses_known) },
              imports.some((row) => row.scores_stored !== null) && {
                head: "Scores",
                figure: (row) => count(row.scores_stored),
              },
              {
                head: "Rejected",
                figure: (row) => (
                  <span className={row.rejected_count ? "font-semibold text-bad" : ""}>
                    {count(row.rejected_count)}
                  </span>
                ),
              },
              view.canChange && {
                head: "Undo",
                figure: (row) =>
                  row.status !== "running" && (
                    <ActionButton
                      key={row.id}
                      method="DELETE"
                      route={`/imports/${row.id}`}
                      confirm={removalQuestion(row.name)}
                    >
                      Remove
                    </ActionButton>
                  ),
              },
            ]}
          />
          <Pager
            first={Boolean(cursor) && view.href("/imports")}
            next={Boolean(next_cursor) && view.href("/imports", { cursor: next_cursor })}
          />
        </Card>
      )}
      {!view.isSample && <OtherWaysIn />}
      <Card
        id="gaps"
        title="How to complete a total"
        about="Import the logs again with what was missing. It is added to the same responses."
      >
        <Facts
          facts={{
            Undated: "Log a timestamp beside each response, or give a time under “Fill in what the logs lack”.",
            "No model": "A lone usage object names no executor. Give the model there too.",
            Unfinished:
              "Log the final message of a stream, or all of its events. For claude -p, add the session's transcript.",
            Unmetered:
              "Keep usage.iterations. Gateways, the non-beta stream helper and some Claude Code versions drop it.",
            Subagents: "Import the session's whole folder. Each subagent has a transcript of its own in it.",
            "Running totals": "Import the transcripts of the runs. Their responses take the place of the remainder.",
            "Counted twice": "Send each request one way only, or by ways that keep its response's id.",
            Lost: "Give the proxy or middleware a writable spool folder. What it lost can come only from another log of the same requests.",
          }}
        />
      </Card>
      {view.canChange && imports.length > 0 && (
        <Card
          id="retention"
          title="Delete old usage"
          about="Whole conversations go, with their scores and names, once their last response is that old."
        >
          <p>
            {kept_from ? `Usage is kept from ${dayName(kept_from, true)}.` : "All usage is kept."}{" "}
            {retention_days !== null && (
              <>
                Every day, what is over {counted(retention_days, "day")} old is deleted.{" "}
                <ActionButton method="DELETE" route="/retention">
                  Stop that
                </ActionButton>
              </>
            )}
          </p>
          <RetentionForm />
        </Card>
      )}
    </>
  );
});
