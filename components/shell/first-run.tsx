import { FlaskConical } from "lucide-react";
import { Uploader } from "@/components/imports/uploader";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import type { View } from "./view";

export function OtherWaysIn() {
  return (
    <div className="grid gap-5 md:grid-cols-2">
      <Card
        title="Import Claude Code's history"
        about="Claude Code deletes transcripts after 30 days. Add --watch to keep following them."
      >
        <Code label="the import command">npx --no-install advisor-ledger import ~/.claude/projects</Code>
      </Card>
      <Card
        title="Or look around first"
        about="Sixty days of synthetic traffic from six teams and two Claude Code projects, in a store of its own."
      >
        <Link href="/?data=sample" className="button self-start">
          <FlaskConical aria-hidden className="size-4" />
          Explore sample data
        </Link>
      </Card>
    </div>
  );
}

export function FirstRun({ view }: { view: View }) {
  return (
    <>
      <Card
        title="No logs yet"
        about="The advisor's cost is missing from a response's top-level usage. Import your logs to see it, apart from the executor's."
      >
        {view.canChange ? <Uploader /> : <p>Ask an admin to import some logs, or send them with an ingest token.</p>}
      </Card>
      <OtherWaysIn />
    </>
  );
}
