import { createHash } from "node:crypto";
import { getOrCreate } from "@/lib/collections";
import { modelName, pairName, SOURCE_NAMES } from "@/lib/format";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, Source } from "@/lib/usage/row";
import type { Conversation, Row } from "./conversation";

/** Whose traffic it is: a team or a project, through one source. */
export interface Owner {
  source: Source;
  name: string;
  /** Selects this traffic. */
  filter: string[];
}

/** An owner's traffic on one pair of models. */
export interface WorkloadId {
  owner: Owner;
  executor: string | null;
  advisor: string | null;
  filter: string[];
}

export const modelsName = ({ executor, advisor }: WorkloadId) =>
  advisor ? pairName(executor, advisor) : modelName(executor);

export const workloadKey = ({ filter }: WorkloadId) =>
  createHash("sha256").update(JSON.stringify(filter)).digest("hex").slice(0, 10);

export const workloadName = (id: WorkloadId) => `${id.owner.name}: ${modelsName(id)}`;

/** Selects all of a workload's rows. A response that made no call may not name its advisor, so that is left out where it can be. */
export const wholeFilterOf = (id: WorkloadId, all: WorkloadId[]) =>
  all.some((other) => other !== id && other.owner === id.owner && other.executor === id.executor)
    ? id.filter
    : id.filter.slice(0, -1);

/** The first of these that a row has a value of names its owner. */
const OWNERS: [dimension: string, of: (labels: Labels, team: string | null) => string | undefined][] = [
  ["team", (_, team) => team ?? undefined],
  ["project", (labels) => labels.project],
  ["tag:project", (labels) => labels.tags?.project],
];

function ownerNamed(source: Source, found: number, owner: string | undefined): Owner {
  // The filter also requires the earlier dimensions to be empty, as in `team=` and `project=shop`, so that no two
  // owners overlap.
  const filter = (found < 0 ? OWNERS : OWNERS.slice(0, found + 1)).map(
    ([name], index) => `${name}=${index === found ? owner : ""}`,
  );
  const sourceName = SOURCE_NAMES[source] as string;
  const name = !owner ? sourceName : source === "api" ? owner : `${owner} (${sourceName})`;
  return { source, name, filter: [`source=${source}`, ...filter] };
}

/** The first of these that some traffic has a value of says whose it is. All traffic has a source. */
export const OWNER_DIMENSIONS = [...OWNERS.map(([name]) => name), "source"];

export function ownerOfValues(values: Record<string, string | null>): Owner {
  const found = OWNERS.findIndex(([name]) => values[name]);
  return ownerNamed(values.source as Source, found, values[OWNERS[found]?.[0] ?? ""] ?? undefined);
}

/** Tells the workload of a call or a pass. The same workload, or owner, is always the same object. */
export function workloadFinder(book: PriceBook): (row: Row) => WorkloadId {
  const byOwner = new Map<string | undefined, { found: number; owner: Owner; workloads: WorkloadId[] }[]>();
  function ofLabels(labels: Labels, assigned: string | null): WorkloadId {
    const found = OWNERS.findIndex(([, of]) => of(labels, assigned));
    const name = found < 0 ? undefined : OWNERS[found]?.[1](labels, assigned);
    const namesakes = getOrCreate(byOwner, name, () => []);
    const { owner, workloads } = findOrAdd(
      namesakes,
      (one) => one.found === found && one.owner.source === labels.source,
      () => ({ found, owner: ownerNamed(labels.source, found, name), workloads: [] }),
    );
    const executor = book.canonical(labels.executor);
    const advisor = book.canonical(labels.advisor);
    return findOrAdd(
      workloads,
      (one) => one.executor === executor && one.advisor === advisor,
      () => ({
        owner,
        executor,
        advisor,
        filter: [...owner.filter, `executor_model=${executor ?? ""}`, `advisor_model=${advisor ?? ""}`],
      }),
    );
  }

  let last:
    | {
        conversation: Conversation;
        advised: WorkloadId[];
        labels?: Labels;
        assigned?: string | null;
        workload?: WorkloadId;
      }
    | undefined;
  return (row) => {
    const { labels, conversation } = row;
    if (last?.conversation !== conversation) {
      const named = conversation.calls.filter((call) => call.rateClass.model);
      last = {
        conversation,
        advised: [...new Set(named.map((call) => ofLabels(call.labels, conversation.teamOf(call))))],
      };
    }
    const assigned = conversation.teamOf(row);
    if (last.labels === labels && last.assigned === assigned && last.workload) return last.workload;
    const own = ofLabels(labels, assigned);
    last.labels = labels;
    last.assigned = assigned;
    // Without its request, a response that made no call does not name the advisor that its conversation had.
    last.workload = own.advisor
      ? own
      : (last.advised.find(({ owner, executor }) => owner === own.owner && executor === own.executor) ?? own);
    return last.workload;
  };
}

export function findOrAdd<Item>(items: Item[], matches: (item: Item) => boolean, create: () => Item): Item {
  return items.find(matches) ?? (items[items.push(create()) - 1] as Item);
}
