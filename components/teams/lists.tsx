import { ActionButton } from "@/components/forms/action-button";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { ascending } from "@/lib/collections";
import { dayName, dimensionName, dollars, sentenceCase } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { isForgotten, labelOf, TEAM_TAG } from "@/lib/usage/dimensions";
import { WORKSPACE } from "@/lib/usage/teams";
import { QuickAssign } from "./assign-form";

type Teams = Answer<"teams">;

const ROW = "flex flex-wrap items-center gap-x-4 gap-y-1.5 border-t border-line py-2";

export const kindName = (dimension: string) =>
  dimension === "user"
    ? "Person"
    : dimension === TEAM_TAG
      ? "Merged team"
      : dimension.startsWith("tag:")
        ? `Tag ${dimensionName(dimension)}`
        : sentenceCase(dimension);

const Subject = ({ dimension, value }: { dimension: string; value: string | null }) => (
  <span className="min-w-0 flex-1 wrap-anywhere">
    <span className={value === null ? "text-muted italic" : "font-medium"}>{value ?? "Forgotten"}</span>{" "}
    <span className="text-[13px] text-muted">{kindName(dimension)}</span>
  </span>
);

export function UnassignedList({ view, rows }: { view: View; rows: Teams["unassigned"] }) {
  return (
    <ul aria-label="Unassigned" className="-mb-2">
      {rows.map(({ dimension, value, cost_usd, filter }) => (
        <li key={`${dimension}=${value}`} className={ROW}>
          <Subject dimension={labelOf(dimension)} value={isForgotten(dimension) ? null : value} />
          <Link href={view.href("/", { filter })} className="quiet-link tabular-nums">
            {cost_usd === null ? "Unpriced" : dollars(cost_usd)}
          </Link>
          {view.canChange && (
            <QuickAssign
              filter={`${dimension}=${value}`}
              name={isForgotten(dimension) ? "a forgotten person" : value}
            />
          )}
        </li>
      ))}
    </ul>
  );
}

export const WorkspaceList = ({ view, names }: { view: View; names: string[] }) => (
  <ul aria-label="Workspaces" className="-mb-2">
    {names.map((name) => (
      <li key={name} className={ROW}>
        <Subject dimension={WORKSPACE} value={name} />
        {view.canChange && <QuickAssign filter={`${WORKSPACE}=${name}`} name={name} />}
      </li>
    ))}
  </ul>
);

/** One subject's rules stand together, oldest first, so that its moves can be read off. */
export function RuleList({ view, rules }: { view: View; rules: Teams["rules"] }) {
  const sorted = rules.toSorted((a, b) => ascending(a.filter, b.filter) || ascending(a.from ?? "", b.from ?? ""));
  return (
    <ul aria-label="Rules" className="-mb-2">
      {sorted.map(({ team, dimension, value, from, matches, filter }) => (
        <li key={`${filter} ${from}`} className={ROW}>
          <Subject dimension={dimension} value={value} />
          {!matches && (
            <span className="max-sm:order-last">
              <Badge tone="warn">Matches nothing yet</Badge>
            </span>
          )}
          <span className="wrap-anywhere max-sm:order-last max-sm:w-full sm:w-80">
            {team === null ? (
              "No team"
            ) : (
              <Link href={view.narrowed("/", [`team=${team}`])} className="quiet-link">
                {team}
              </Link>
            )}{" "}
            <span className="text-muted">{from ? `from ${dayName(from, true)}` : "from the start"}</span>
          </span>
          {view.canChange && (
            <ActionButton
              method="DELETE"
              route="/teams"
              options={{ filter, from }}
              confirm="Remove this rule? Past months change too."
            >
              Remove
            </ActionButton>
          )}
        </li>
      ))}
    </ul>
  );
}
