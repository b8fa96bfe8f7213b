import type { View } from "@/components/shell/view";
import { CACHING_NAMES } from "@/components/simulate/caching-names";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notes } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { fitNote, MIN_REQUESTS } from "@/lib/analysis/plans";
import { count, counted, dollars, percent, UNKNOWN } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Row = Answer<"cache">["settings"][number];

export const ROWS_SHOWN = 12;

function Advice({ advice, best, saving_usd }: Row) {
  if (advice === "cannot_tell") return <Badge tone="unsure">Cannot tell</Badge>;
  if (advice === "keep") return <Badge tone="good">Leave it</Badge>;
  const action = advice === "mend" ? "Keep the prompt's start" : best === "off" ? "Turn it off" : `Use ${best}`;
  return (
    <Badge tone="warn">
      {action}: {dollars(saving_usd)} less
    </Badge>
  );
}

export function CacheReplay({ view, result, csv }: { view: View; result: Answer<"cache">; csv: string }) {
  const { replay, settings, recommendation } = result;
  const { fit } = replay;
  return (
    <Card
      title="What another setting would have cost"
      about={!recommendation && replay.verdict}
      action={!recommendation && <Link href={view.href("/plans")}>See the plans</Link>}
      csv={csv}
    >
      {settings.length > 0 && (
        <Table
          label="The executor's cost under each setting"
          rows={settings.slice(0, ROWS_SHOWN)}
          columns={[
            {
              head: "Workload",
              prose: (row) => (
                <Link className="quiet-link wrap-anywhere" href={view.narrowed("/cache", row.filter)}>
                  {row.workload}
                  {row.agent === "subagent" && ", subagents"}
                </Link>
              ),
            },
            { head: "Mostly", text: (row) => (row.today === "off" ? "Off" : (row.today ?? UNKNOWN)) },
            { head: "As logged", figure: (row) => dollars(row.logged_usd) },
            { head: CACHING_NAMES.off, figure: (row) => dollars(row.off_usd) },
            { head: CACHING_NAMES["5m"], figure: (row) => dollars(row.ttl_5m_usd) },
            { head: CACHING_NAMES["1h"], figure: (row) => dollars(row.ttl_1h_usd) },
            { head: "What to do", text: (row) => <Advice {...row} /> },
          ]}
        />
      )}
      {fit && !fit.fits && (
        <p>
          <Badge tone="warn">{fitNote(fit, settings)}</Badge>
        </p>
      )}
      <Notes
        lines={[
          settings.length > ROWS_SHOWN &&
            `These are the first ${ROWS_SHOWN} of ${count(settings.length)}. Add a filter to find another.`,
          fit?.fits &&
            fit.requests >= MIN_REQUESTS &&
            `${fitNote(fit)} Those are the costs of prompts alone. It predicted hit or miss for ${percent(fit.foretold_share)} of ${counted(fit.requests, "request")}.`,
        ]}
      />
    </Card>
  );
}
