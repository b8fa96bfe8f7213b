import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { addDays, dayAt } from "@/lib/calendar";
import type { Total } from "@/lib/query/spend";

const MODELS_NAMED = 5;

export const priceFormFor = (view: View, model: string | null) =>
  model ? view.href("/settings#own-price", { model }) : view.href("/imports#gaps");

/** What the total lacks, beside it, each with its way out. */
export function Gaps({
  view,
  total,
  unpricedModels,
}: {
  view: View;
  total: Pick<Total, "gaps">;
  unpricedModels?: (string | null)[];
}) {
  const { gaps } = total;
  if (gaps.length === 0) return null;
  const howToMend = <Link href={view.href("/imports#gaps")}>How to complete it</Link>;
  const fixes = {
    unpriced: unpricedModels?.slice(0, MODELS_NAMED).map((model) => (
      <Link key={model} className="link mr-3" href={priceFormFor(view, model)}>
        {model ? `Price ${model}` : "Name the missing model"}
      </Link>
    )) ?? <Link href={view.href("/explore", { by: "model" })}>See which</Link>,
    unmetered: <Link href={view.href("/advice#calls", { unmetered: "true" })}>See the calls</Link>,
    executor_only: <Link href={view.href("/connect", { stack: "python" })}>Connect the proxy</Link>,
    reported: <Link href={view.href("/connect", { stack: "claude_code" })}>Send the transcripts</Link>,
    unfinished: howToMend,
    undated: howToMend,
    may_repeat: howToMend,
    missing_subagents: howToMend,
    unattributed: howToMend,
    lost: howToMend,
    future: (
      <Link href={view.href("/conversations", { from: addDays(dayAt(Date.now(), view.tz), 1), to: null })}>
        See them
      </Link>
    ),
    pruned: null,
  };
  return (
    <ul aria-label="Not in these figures" className="flex flex-col gap-1 notice">
      {gaps.map(({ kind, what, why }) => (
        <li key={kind}>
          <Badge tone="warn">{what}:</Badge> {why} {fixes[kind]}
        </li>
      ))}
    </ul>
  );
}
