"use client";

import { FilterPicker } from "@/components/shell/filter-picker";
import { PeriodPicker } from "@/components/shell/period-picker";
import { useParams } from "@/components/shell/use-params";
import { PendingBar } from "@/components/ui/link";

export function BaselinePicker({ tz }: { tz: string }) {
  const { params, setParams, isPending } = useParams();
  return (
    <div className="-mt-2 flex flex-wrap items-center gap-2 sm:justify-end">
      {isPending && <PendingBar />}
      <span className="text-muted">Against</span>
      <FilterPicker
        label="Another filter"
        filters={params.vs_filter}
        onChange={(vs_filter) => setParams({ vs_filter })}
      />
      <PeriodPicker
        tz={tz}
        unset={params.vs_filter.length ? "The same period" : "The period before"}
        period={{ from: params.vs_from, to: params.vs_to }}
        onChange={({ from, to }) => setParams({ vs_from: from, vs_to: to, tz })}
      />
    </div>
  );
}
