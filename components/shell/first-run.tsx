import { Cable, FlaskConical } from "lucide-react";
import { HistoryCard } from "@/components/connect/history-card";
import { Uploader } from "@/components/imports/uploader";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import type { View } from "./view";

export function OtherWaysIn() {
  return (
    <div className="grid gap-5 md:grid-cols-2">
      <Card
        title="Send responses as they happen"
        about="A few lines connect a service in any language, one laptop's Claude Code, or a whole fleet."
      >
        <Link href="/connect" className="button mt-auto self-start">
          <Cable aria-hidden className="size-4" />
          Connect your stack
        </Link>
      </Card>
      <Card
        title="Or look around first"
        about="Sixty days of synthetic traffic from several teams and Claude Code projects, in a store of its own."
      >
        <Link href="/?data=sample" className="button mt-auto self-start">
          <FlaskConical aria-hidden className="size-4" />
          Explore sample data
        </Link>
      </Card>
    </div>
  );
}

export function FirstRun({ view }: { view: View }) {
  if (view.isLimited)
    return (
      <>
        <Card title="None of your spend is logged yet">
          <p>If you expected some, ask an admin whether your logs arrive, and under which name.</p>
        </Card>
        <OtherWaysIn />
      </>
    );
  return (
    <>
      <HistoryCard view={view} />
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
