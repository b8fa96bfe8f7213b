"use client";

import { X } from "lucide-react";
import { useState } from "react";
import { ActionForm } from "@/components/forms/action-form";
import { callApi } from "@/components/forms/call-api";
import { FormField } from "@/components/forms/form-field";
import { Reach } from "@/components/settings/reach";
import { SelectField } from "@/components/ui/field";
import { ACTION_NAMES } from "@/lib/admin/budgets/states";
import { count, counted, dimensionName, dollars, filterName } from "@/lib/format";
import { pathTo } from "@/lib/message";
import type { Budget } from "@/lib/query/settings-store";
import type { Answer } from "@/lib/reports";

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

function Preview({ verdict, reach, conversations, affected_conversations: all }: Answer<"budgetPreview">) {
  return (
    <section aria-label="What it would have done" className="flex flex-col gap-2 rounded-lg bg-well p-3 wrap-anywhere">
      <p className="font-medium">{verdict}</p>
      {conversations.length > 0 && (
        <ul className="text-[13px]">
          {conversations.map(({ conversation: id, requests, saving_usd }) => (
            <li key={id} className="flex justify-between gap-4 border-t border-line py-1">
              <a
                className="quiet-link truncate"
                href={pathTo("/conversation", { id })}
                target="_blank"
                rel="noreferrer"
              >
                {id}
              </a>
              <span className="whitespace-nowrap tabular-nums">
                {counted(requests, "request")}, {dollars(saving_usd)}
              </span>
            </li>
          ))}
          {all > conversations.length && <li className="text-muted">And {count(all - conversations.length)} more.</li>}
        </ul>
      )}
      {reach && (
        <p>
          <Reach {...reach} />
        </p>
      )}
    </section>
  );
}

const canBeEach = (name: string) =>
  ["team", "user", "project"].includes(name) || (name.startsWith("tag:") && name !== "tag:team");

interface Props {
  known: KnownValues;
  start: Pick<Budget, "filter" | "tz"> & Partial<Budget>;
  /** Given where the form edits a budget. */
  onClose?(): void;
}

export function BudgetForm({ known, start, onClose }: Props) {
  const [filter, setFilter] = useState(start.filter);
  const [action, setAction] = useState<string>(start.on_limit ?? "warn");
  const { name } = start;
  const isEdit = onClose !== undefined;
  // An empty field takes its setting away.
  const emptied = { monthly_usd: "none", daily_usd: "none", max_truncation_percent: "none", each: "none" };
  const prepare = (filled: object) => ({
    name,
    ...emptied,
    ...filled,
    filter: filter.length > 0 ? filter : "none",
    only_new: !isEdit,
  });
  const review = async ({ only_new: _, ...options }: { only_new?: boolean }) => (
    <Preview {...(await callApi<Answer<"budgetPreview">>("GET", "/budgets/preview", options))} />
  );
  const each = new Set([
    ...known.map((one) => one.dimension).filter(canBeEach),
    "conversation",
    start.each ?? "conversation",
  ]);
  return (
    <ActionForm
      method="PUT"
      route="/budgets"
      submit={isEdit ? "Save the changes" : "Save the budget"}
      prepare={prepare}
      review={action === "warn" ? undefined : review}
      onDone={
        onClose ??
        (() => {
          setFilter([]);
          setAction(start.on_limit ?? "warn");
        })
      }
      aside={
        onClose && (
          <button type="button" className="button" onClick={onClose}>
            Cancel
          </button>
        )
      }
    >
      {!isEdit && (
        <div className="col-span-full">
          <FormField label="Name" name="name" defaultValue={name} required />
        </div>
      )}
      <FormField label="USD per month" name="monthly_usd" inputMode="decimal" defaultValue={start.monthly_usd ?? ""} />
      <FormField label="USD per day" name="daily_usd" inputMode="decimal" defaultValue={start.daily_usd ?? ""} />
      <SelectField
        label="The limits are for"
        name="each"
        defaultValue={start.each ?? ""}
        choices={[
          ["", "All of it together"],
          ...[...each].map((one): [string, string] => [one, `Each ${dimensionName(one)}`]),
        ]}
      />
      <SelectField
        label="At a limit"
        name="on_limit"
        defaultValue={start.on_limit ?? "warn"}
        onChange={(event) => setAction(event.target.value)}
        choices={Object.entries(ACTION_NAMES)}
      />
      <FormField
        label="Truncation ceiling, %"
        name="max_truncation_percent"
        inputMode="decimal"
        defaultValue={start.max_truncation_percent ?? ""}
      />
      <FormField label="Days start at midnight in" name="tz" key={start.tz} defaultValue={start.tz} />
      <FilterChoice known={known} chosen={filter} onChange={setFilter} />
    </ActionForm>
  );
}
