import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { historyFolder } from "@/lib/ingest/connect/history";
import { ImportHistory } from "./import-history";

/** Shown only where the visitor sits at the server's machine, and that has a history. */
export function HistoryCard({ view }: { view: View }) {
  if (!view.canChange || view.visitor?.name || !historyFolder()) return null;
  return (
    <Card
      title="Claude Code is on this machine"
      about="Its transcripts are read where they are. Only counts, ids and labels are kept, never any text."
    >
      <ImportHistory />
    </Card>
  );
}
