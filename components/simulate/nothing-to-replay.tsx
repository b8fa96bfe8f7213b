import { NoAdvisorCalls } from "@/components/shell/nothing";
import type { View } from "@/components/shell/view";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { leftOutNote } from "@/lib/analysis/simulate/notes";

export function NothingToReplay({
  view,
  path,
  leftOut,
}: {
  view: View;
  path: string;
  leftOut: Record<string, number>;
}) {
  const note = leftOutNote(leftOut);
  if (!note) return <NoAdvisorCalls view={view} path={path} />;
  return (
    <Empty title="No advisor call here has a known cost">
      <p>{note}</p>
      <Link className="button" href={view.href("/advice#calls")}>
        See the calls
      </Link>
    </Empty>
  );
}
