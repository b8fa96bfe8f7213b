import { ActionButton } from "@/components/forms/action-button";
import { hasFailed, Problems, removalQuestion, StatusBadge } from "@/components/imports/summary";
import { definePage } from "@/components/shell/page";
import { Card } from "@/components/ui/card";
import { Facts } from "@/components/ui/prose";
import { count, timeName } from "@/lib/format";

export const metadata = { title: "Import" };

const PAGE = { path: "/import", shows: { title: "Import", listedOn: "/imports", plural: "imports" } };

export default definePage(PAGE, async (view) => {
  const details = await view.ask("importDetails", { id: view.params.id });
  const { id, name, status, given, error } = details;
  return (
    <Card
      title={name}
      about={
        hasFailed(details)
          ? `No ${details.scores_stored === null ? "response" : "score"} was found in it.`
          : status === "interrupted" &&
            `${error ?? "It stopped before its end."} It stored whole responses only, and importing the same logs again completes it.`
      }
      csv={details.rejected.length ? view.wholeCsv(`/imports/${id}`, "rejected") : undefined}
      action={
        view.canChange &&
        status !== "running" && (
          <ActionButton method="DELETE" route={`/imports/${id}`} confirm={removalQuestion(name)} thenGoTo="/imports">
            Remove
          </ActionButton>
        )
      }
    >
      <Facts
        facts={{
          Status: <StatusBadge of={details} />,
          Started: `${timeName(details.started_at, view.tz)} ${view.tz}`,
          "New responses": count(details.responses_new),
          "Already known": count(details.responses_known),
          Scores: details.scores_stored !== null && count(details.scores_stored),
          "Scores that matched no conversation then": details.scores_stored !== null && count(details.scores_unmatched),
          "Files read": count(details.files_read),
          "Files skipped, being no logs": count(details.files_skipped),
          "Lines skipped, being about other things": count(details.lines_skipped),
          Rejected: count(details.rejected_count),
          "Given tags": Object.entries(given?.tags ?? {})
            .map(([key, value]) => `${key}: ${value}`)
            .join(", "),
          "Given model": given?.model,
          "Given time": given?.time,
          "Given conversation": given?.conversation,
        }}
      />
      <Problems summary={details} />
    </Card>
  );
});
