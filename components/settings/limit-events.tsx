import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { eventCounts } from "@/lib/admin/budgets/states";
import type { BudgetStatus } from "@/lib/admin/budgets/status";
import { counted, filterName, timeName } from "@/lib/format";
import { OUTCOME_NAMES } from "@/lib/headroom";

/** What senders did at a limit: the counts, which open into the latest conversations. */
export function LimitEvents({ view, events }: { view: View; events: BudgetStatus["events"] }) {
  if (events.latest.length === 0) return null;
  return (
    <details className="text-[13px]">
      <summary className="font-medium">{eventCounts(events).join(". ")}</summary>
      <ul className="mt-1">
        {events.latest.map(({ outcome, conversation: id, value, requests, last_at }, index) => (
          <li key={index} className="flex flex-wrap justify-between gap-x-4 border-t border-line py-1 wrap-anywhere">
            <span>
              {id ? (
                <Link
                  className="quiet-link"
                  href={view.href("/conversations", { search: id, from: null, to: null, filter: null })}
                >
                  {id}
                </Link>
              ) : (
                "No conversation id"
              )}
              {value && !value.startsWith("conversation=") && ` · ${filterName(value)}`}
            </span>
            <span className="text-muted">
              {OUTCOME_NAMES[outcome]}: {counted(requests, "request")}, until {timeName(last_at, view.tz)}
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
