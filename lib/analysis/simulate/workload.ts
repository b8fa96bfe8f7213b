import { getOrCreate } from "@/lib/collections";
import { SOURCE_NAMES } from "@/lib/format";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, Source } from "@/lib/usage/row";
import type { Call, Pass } from "./conversation";

/** Whose traffic it is: one source, and a team tag or a project. */
export interface Team {
  source: Source;
  name: string;
  /** Selects this traffic. */
  filter: string[];
}

/** A team's traffic on one pair of models. */
export interface WorkloadId {
  team: Team;
  executor: string | null;
  advisor: string | null;
  filter: string[];
}

function teamOf({ source, tags, project }: Labels): Team {
  const owners = [
    ["tag:team", tags?.team],
    ["project", project],
    ["tag:project", tags?.project],
  ];
  const found = owners.findIndex(([, value]) => value);
  // What has no owner of an earlier kind is selected by that too, so that no two teams overlap.
  const filter = (found < 0 ? owners : owners.slice(0, found + 1)).map(([name, value]) => `${name}=${value ?? ""}`);
  const owner = owners[found]?.[1];
  const sourceName = SOURCE_NAMES[source] as string;
  const name = !owner ? sourceName : source === "api" ? owner : `${owner} (${sourceName})`;
  return { source, name, filter: [`source=${source}`, ...filter] };
}

/** Tells the workload of a call or a pass. The same workload, or team, is always the same object. */
export function workloadFinder(book: PriceBook): (row: Call | Pass) => WorkloadId {
  const teams = new Map<string, Team>();
  const workloads = new Map<string, WorkloadId>();
  const byLabels = new Map<Labels, WorkloadId>();
  const ofLabels = (labels: Labels) =>
    getOrCreate(byLabels, labels, () => {
      const own = teamOf(labels);
      const team = getOrCreate(teams, JSON.stringify(own.filter), () => own);
      const [executor, advisor] = [book.canonical(labels.executor), book.canonical(labels.advisor)];
      const filter = [...team.filter, `executor_model=${executor ?? ""}`, `advisor_model=${advisor ?? ""}`];
      return getOrCreate(workloads, JSON.stringify(filter), () => ({ team, executor, advisor, filter }));
    });
  return ({ labels, conversation }) => {
    const own = ofLabels(labels);
    if (own.advisor) return own;
    // Without its request, a response that made no call does not name the advisor that its conversation had.
    const advised = conversation.calls.find(
      (call) => call.model && call.labels.executor === labels.executor && ofLabels(call.labels).team === own.team,
    );
    return advised ? ofLabels(advised.labels) : own;
  };
}
