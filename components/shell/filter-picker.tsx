"use client";

import { ListFilter, X } from "lucide-react";
import { useEffect, useState } from "react";
import { callApi } from "@/components/forms/call-api";
import { SelectField } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import { dimensionName, filterName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { useParams } from "./use-params";

function FilterForm({ onAdd }: { onAdd(filter: string): void }) {
  const { data } = useParams().params;
  const [dimensions, setDimensions] = useState<Answer<"filterValues">["dimensions"]>();
  const [chosen, setChosen] = useState<string>();
  const [error, setError] = useState<string>();
  useEffect(() => {
    callApi<Answer<"filterValues">>("GET", "/dimensions", { data }).then(
      (answer) => setDimensions(answer.dimensions),
      (failure) => setError(failure.message),
    );
  }, [data]);
  const current = dimensions?.find(({ dimension }) => dimension === chosen) ?? dimensions?.[0];
  if (!dimensions || !current)
    return (
      <p role="status" className="text-muted">
        {error ?? "Loading…"}
      </p>
    );
  return (
    <form className="flex flex-col gap-2" action={(form) => onAdd(`${current.dimension}=${form.get("value")}`)}>
      <SelectField
        label="By"
        value={current.dimension}
        onChange={(event) => setChosen(event.target.value)}
        choices={dimensions.map(({ dimension }) => [dimension, dimensionName(dimension)])}
      />
      <SelectField
        key={current.dimension}
        label="Value"
        name="value"
        choices={current.values.map((value) => [value, value])}
      />
      <button type="submit" className="button button-primary mt-1">
        Add filter
      </button>
    </form>
  );
}

export function FilterPicker({
  label,
  filters,
  onChange,
}: {
  label: string;
  filters: string[];
  onChange(filters: string[]): void;
}) {
  return (
    <>
      {filters.map((filter) => (
        <button
          key={filter}
          type="button"
          className="button max-w-full border-transparent bg-link/10 font-normal"
          onClick={() => onChange(filters.filter((other) => other !== filter))}
        >
          <span className="sr-only">Remove the filter</span>
          <span className="max-w-64 truncate">{filterName(filter)}</span>
          <X aria-hidden className="size-3.5 shrink-0" />
        </button>
      ))}
      <Popover
        label={
          <>
            <ListFilter aria-hidden className="size-4 text-muted" />
            {label}
          </>
        }
      >
        {(close) => (
          <FilterForm
            onAdd={(filter) => {
              onChange([...new Set([...filters, filter])]);
              close();
            }}
          />
        )}
      </Popover>
    </>
  );
}
