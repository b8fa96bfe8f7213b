"use client";

import { usePathname } from "next/navigation";
import { PendingBar } from "@/components/ui/link";
import { FilterPicker } from "./filter-picker";
import { PeriodPicker } from "./period-picker";
import { OPEN_ON_LAST_DAYS, type Period } from "./periods";
import { useParams } from "./use-params";

export function ScopeBar({ tz, dated, unset }: { unset?: string; tz: string; dated: Period | null }) {
  const { params, setParams, isPending } = useParams();
  const offersAll = OPEN_ON_LAST_DAYS.includes(usePathname());
  return (
    <div className="relative flex flex-wrap items-center gap-2 sm:justify-end">
      {isPending && <PendingBar />}
      <FilterPicker label="Filter" filters={params.filter} onChange={(filter) => setParams({ filter, cursor: null })} />
      <PeriodPicker
        period={params}
        tz={tz}
        unset={unset}
        dated={dated}
        isAll={offersAll && params.period === "all"}
        offersAll={offersAll}
        onChange={(period, isAll) => setParams({ ...period, period: isAll ? "all" : null, tz, cursor: null })}
      />
    </div>
  );
}
