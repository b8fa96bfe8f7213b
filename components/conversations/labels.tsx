import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { filterName } from "@/lib/format";

/** Each leads to the conversations that share it. */
export const Labels = ({ view, labels }: { view: View; labels: string[] }) => (
  <span className="flex flex-wrap gap-1">
    {labels.map((label) => (
      <Link
        key={label}
        href={view.narrowed("/conversations", [label])}
        className="max-w-56 truncate rounded-md bg-well px-1.5 py-1 text-xs hover:text-link"
      >
        {filterName(label)}
      </Link>
    ))}
  </span>
);
