import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { counted } from "@/lib/format";
import type { Answer } from "@/lib/reports";

/** The pages judge what runs today, or else start where the recommendation in their address does. */
export const startOf = (view: View) => ({ settings: "today", recommendation: view.params.recommendation });

/** Says that a simulator was opened from a plan, and so shows one workload only. */
export function FromPlan({ view, path, of }: { view: View; path: string; of: Answer<"cap">["recommendation"] }) {
  if (!of) return null;
  return (
    <p className="rounded-lg bg-link/10 px-3 py-2 wrap-anywhere">
      From the <Link href={view.href(`/plans#${of.id}`)}>plan</Link> for <b className="font-semibold">{of.workload}</b>.
      This is {of.days ? `${counted(of.days, "day")} of its logs` : "its traffic"} under today's settings
      {of.after_free_wins && ", with the plan's earlier changes taken as made"}.{" "}
      <Link href={view.href(path)}>Show all workloads</Link>
    </p>
  );
}
