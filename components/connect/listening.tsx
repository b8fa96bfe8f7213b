"use client";

import { LoaderCircle } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { count, dollarsInDetail, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { type Opening, type Sender, useSenders } from "./use-senders";

const responseLink = (id: string) => `/response?${new URLSearchParams({ id })}`;

function costOf({ cost_usd, advisor_usd, is_partly_priced }: Answer<"response">) {
  if (cost_usd === null) return "has no price yet";
  if (is_partly_priced) return `has a part whose cost is unknown. Its priced part cost ${dollarsInDetail(cost_usd)}`;
  const advisor = Number(advisor_usd) > 0 ? `, of which ${dollarsInDetail(advisor_usd)} is the advisor's` : "";
  return `cost ${dollarsInDetail(cost_usd)}${advisor}`;
}

function Senders({ senders, all, tz }: { senders: Sender[]; all: number; tz: string }) {
  return (
    <Card
      title="Senders"
      about={`${all > senders.length ? `The latest ${senders.length} of ${count(all)}. ` : ""}Times are in ${tz}. The counts are of the last UTC day on which each was heard.`}
      csv="/api/v1/senders?format=csv"
    >
      <Table
        label="Senders"
        rows={senders}
        columns={[
          { head: "Sender", text: (row) => <Link href={`/import?id=${row.import_id}`}>{row.name}</Link> },
          {
            head: "Last heard",
            text: ({ last_heard_at, last_response_id: id }) =>
              id ? <Link href={responseLink(id)}>{timeName(last_heard_at, tz)}</Link> : timeName(last_heard_at, tz),
          },
          { head: "First heard", text: (row) => timeName(row.first_heard_at, tz) },
          { head: "New responses", figure: (row) => count(row.responses_new) },
          {
            head: "Rejected",
            figure: (row) => (row.rejected_count ? <Badge tone="bad">{count(row.rejected_count)}</Badge> : "0"),
          },
        ]}
      />
    </Card>
  );
}

export function Listening({ opening, tz, hint }: { opening: Opening; tz: string; hint?: string }) {
  const { senders, first, problem } = useSenders(opening);
  return (
    <>
      <p role="status" className="card p-4 text-base wrap-anywhere sm:px-5">
        {first ? (
          <>
            <Badge tone="good">Connected.</Badge> A response from “{first.sender}” {costOf(first.response)}.{" "}
            <Link href={responseLink(first.response.id)}>See the response</Link> or <Link href="/">go to Overview</Link>
            .
          </>
        ) : problem ? (
          <Badge tone="bad">{problem}</Badge>
        ) : (
          <span className="text-muted">
            <LoaderCircle aria-hidden className="mr-2 inline size-4 align-[-2px] motion-safe:animate-spin" />
            Waiting for the first response
            {opening.isShared && senders.length > 0 && ` from “${opening.asked.name}” or a new sender`}. Make one
            request, and its cost appears here. {hint}
          </span>
        )}
      </p>
      {senders.length > 0 && <Senders senders={senders} all={opening.sender_count} tz={tz} />}
    </>
  );
}
