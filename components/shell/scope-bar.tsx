"use client";

import { PendingBar } from "@/components/ui/link";
import { setCookie } from "./cookies";
import { FilterPicker } from "./filter-picker";
import { PeriodPicker } from "./period-picker";
import { PERIOD_COOKIE, type Period } from "./periods";
import { useParams } from "./use-params";

export function ScopeBar({
  tz,
  dated,
  unset,
  hasNoFilters,
}: {
  unset?: string;
  tz: string;
  dated: Period | null;
  hasNoFilters?: boolean;
}) {
  const { params, setParams, isPending } = useParams();
  return (
    <div className="relative flex flex-wrap items-center gap-2 sm:justify-end">
      {isPending && <PendingBar />}
      {!hasNoFilters && (
        <FilterPicker
          label="Filter"
          filters={params.filter}
          onChange={(filter) => setParams({ filter, cursor: null })}
        />
      )}
      <PeriodPicker
        period={params}
        tz={tz}
        unset={unset}
        dated={dated}
        onChange={(period, preset) => {
          if (!params.data) setCookie(PERIOD_COOKIE, preset ?? `${period.from}_${period.to}`);
          setParams({ ...period, tz, cursor: null });
        }}
      />
    </div>
  );
}
