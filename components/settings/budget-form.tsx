"use client";

import { X } from "lucide-react";
import { useState } from "react";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { SelectField } from "@/components/ui/field";
import { dimensionName, filterName } from "@/lib/format";
import type { Budget } from "@/lib/query/settings-store";

export type KnownValues = { dimension: string; values: string[] }[];

function FilterChoice({
  known,
  chosen,
  onChange,
}: {
  known: KnownValues;
  chosen: string[];
  onChange(next: string[]): void;
}) {
  const [dimension, setDimension] = useState(known[0]?.dimension);
  const values = known.find((one) => one.dimension === dimension)?.values ?? [];
  return (
    <>
      {known.length > 0 && (
        <>
          <SelectField
            label="Narrow it by"
            value={dimension}
            onChange={(event) => setDimension(event.target.value)}
            choices={known.map((one) => [one.dimension, dimensionName(one.dimension)])}
          />
          <SelectField
            label="Value in your logs"
            value=""
            onChange={(event) => onChange([...new Set([...chosen, `${dimension}=${event.target.value}`])])}
            choices={[["", "Choose…"], ...values.map((value): [string, string] => [value, value])]}
          />
        </>
      )}
      <p className="col-span-full flex flex-wrap items-center gap-2 text-muted">
        {chosen.length === 0 ? "It covers all spend." : "It covers"}
        {chosen.map((filter) => (
          <button
            key={filter}
            type="button"
            className="button max-w-full text-ink"
            aria-label={`Remove the filter ${filterName(filter)}`}
            onClick={() => onChange(chosen.filter((other) => other !== filter))}
          >
            <span className="truncate">{filterName(filter)}</span>
            <X aria-hidden className="size-3.5 shrink-0" />
          </button>
        ))}
      </p>
    </>
  );
}

interface Props {
  known: KnownValues;
  /** With a name, it is the budget to edit. */
  start: Pick<Budget, "filter" | "tz"> & Partial<Budget>;
  onClose?(): void;
}

export function BudgetForm({ known, start, onClose }: Props) {
  const [filter, setFilter] = useState(start.filter);
  const { name } = start;
  // In an edit an emptied field is taken away.
  const prepare = (filled: object) =>
    name
      ? { name, monthly_usd: null, max_truncation_percent: null, ...filled, filter }
      : { ...filled, filter, only_new: true };
  return (
    <ActionForm
      method="PUT"
      route="/budgets"
      submit={name ? "Save the changes" : "Save the budget"}
      prepare={prepare}
      onDone={onClose ?? (() => setFilter([]))}
      aside={
        onClose && (
          <button type="button" className="button" onClick={onClose}>
            Cancel
          </button>
        )
      }
    >
      {!name && <FormField label="Name" name="name" required />}
      <FormField label="USD per month" name="monthly_usd" inputMode="decimal" defaultValue={start.monthly_usd ?? ""} />
      <FormField
        label="Truncation ceiling, %"
        name="max_truncation_percent"
        inputMode="decimal"
        defaultValue={start.max_truncation_percent ?? ""}
      />
      <div className={name && "col-span-full"}>
        <FormField label="Month starts at midnight in" name="tz" key={start.tz} defaultValue={start.tz} />
      </div>
      <FilterChoice known={known} chosen={filter} onChange={setFilter} />
    </ActionForm>
  );
}
