import { currentSettings } from "@/lib/analysis/simulate/basis";
import { type CallGroup, pricedCalls } from "@/lib/analysis/simulate/call-group";
import type { CallSettings } from "@/lib/analysis/simulate/settings";
import type { Sums } from "@/lib/analysis/simulate/sums";
import type { ToolSettings } from "@/lib/analysis/simulate/tool-definition";
import type { Traffic, WorkloadSums } from "@/lib/analysis/simulate/traffic";
import type { WorkloadId } from "@/lib/analysis/simulate/workload";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

/** What a rule sees. */
export interface Workload extends WorkloadId {
  book: PriceBook;
  sums: WorkloadSums;
  priced: Sums;
  tool: ToolSettings;
  /** Leaves out the calls made under a value of the settings that has since been replaced. */
  stillUsing(...settings: (keyof CallSettings)[]): CallGroup[];
}

/** The workloads with an advisor that has not since been replaced. */
export function workloadsOf({ workloads, book }: Traffic): Workload[] {
  return workloads
    .filter(({ id, calls, recentAdvisors }) => {
      const isInUse = recentAdvisors.inUse(["advisor"]);
      const named = calls.filter((group) => group.settings.advisor);
      return id.advisor && (named.length === 0 || named.some((group) => isInUse(group.settings)));
    })
    .map((sums) => ({
      ...sums.id,
      book,
      sums,
      priced: pricedCalls(sums.calls),
      tool: { ...currentSettings(sums.calls), model: sums.id.advisor as string },
      stillUsing(...settings) {
        const isInUse = sums.recentCalls.inUse(settings);
        return sums.calls.filter((group) => isInUse(group.settings));
      },
    }));
}
