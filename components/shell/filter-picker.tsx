"use client";

import { ListFilter, X } from "lucide-react";
import { useEffect, useState } from "react";
import { callApi } from "@/components/forms/call-api";
import { Field, SelectField } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import { dimensionName, dollars, filterName, sentenceCase, valueName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { dimensionOf } from "@/lib/usage/dimensions";
import { useParams } from "./use-params";

const VALUES_LISTED = 30;
const TYPING_PAUSE_MS = 250;

/** A route's answer to the latest options. There is none while it loads, so that a stale one cannot be chosen from. */
function useAnswer<Result>(route: string, options: object, delayMs = 0): { answer?: Result; error?: string } {
  const question = JSON.stringify(options);
  const [state, setState] = useState<{ question: string; answer?: Result; error?: string }>();
  useEffect(() => {
    let isLatest = true;
    const ask = () =>
      callApi<Result>("GET", route, JSON.parse(question)).then(
        (answer) => isLatest && setState({ question, answer }),
        (failure) => isLatest && setState({ question, error: failure.message }),
      );
    const timer = setTimeout(ask, delayMs);
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [route, question, delayMs]);
  return state?.question === question ? state : {};
}

const Status = ({ children }: { children: string }) => (
  <p role="status" className="px-2 py-1.5 text-muted">
    {children}
  </p>
);

interface Choosing {
  filters: string[];
  onAdd(filter: string): void;
}

function Values({ dimension, filters, onAdd }: Choosing & { dimension: string }) {
  const { data, from, to, tz } = useParams().params;
  const [search, setSearch] = useState("");
  const filter = filters.filter((one) => !one.startsWith(`${dimension}=`));
  const { answer, error } = useAnswer<Answer<"ranking">>(
    "/ranking",
    { data, from, to, tz, filter, dimension, search: search.trim(), top: VALUES_LISTED },
    search ? TYPING_PAUSE_MS : 0,
  );
  const rows: { value: string | null; cost_usd?: string | null }[] = answer?.rows ?? [];
  const offersNone = answer && !search && !dimensionOf(dimension).values && rows.every((row) => row.value !== null);
  const choose = (value: string | null) => onAdd(`${dimension}=${value ?? ""}`);
  // Enter can come before the answer. It takes the value as typed if there is one, and else the costliest that holds it.
  const [entered, setEntered] = useState<string>();
  useEffect(() => {
    if (entered !== search || !answer) return;
    const typed = search.trim();
    const named = (row: (typeof rows)[number]) => [row.value, valueName({ name: dimension, value: row.value })];
    const row =
      rows.find((one) => named(one).includes(typed)) ?? (typed && answer.has_more ? { value: typed } : rows[0]);
    setEntered(undefined);
    if (row) choose(row.value);
  });
  return (
    <form className="flex flex-col gap-1" action={() => setEntered(search)}>
      <Field label="Search" type="search" value={search} onChange={(event) => setSearch(event.target.value)} />
      <div className="h-64 overflow-y-auto">
        {rows.length === 0 && <Status>{error ?? (answer ? "No value matches in this period." : "Loading…")}</Status>}
        <ul aria-label="Values, costliest first">
          {[...rows, ...(offersNone ? [{ value: null }] : [])].map(({ value, cost_usd }: (typeof rows)[number]) => (
            <li key={value ?? ""}>
              <button
                type="button"
                className="flex w-full justify-between gap-3 rounded-md px-2 py-1.5 text-left -outline-offset-2 hover:bg-well"
                onClick={() => choose(value)}
              >
                <span className="truncate">{valueName({ name: dimension, value })}</span>{" "}
                <span className="text-muted tabular-nums">{cost_usd !== undefined && dollars(cost_usd)}</span>
              </button>
            </li>
          ))}
        </ul>
        {answer?.has_more && <Status>Search to find the others.</Status>}
      </div>
    </form>
  );
}

function FilterForm(choosing: Choosing) {
  const { data } = useParams().params;
  const { answer, error } = useAnswer<Answer<"filterValues">>("/dimensions", { data });
  const [chosen, setChosen] = useState<string>();
  const dimension = chosen ?? answer?.dimensions[0]?.dimension;
  if (!answer || !dimension) return <Status>{error ?? (answer ? "Import some logs first." : "Loading…")}</Status>;
  return (
    <div className="flex flex-col gap-2">
      <SelectField
        label="By"
        value={dimension}
        onChange={(event) => setChosen(event.target.value)}
        choices={answer.dimensions.map((one) => [one.dimension, sentenceCase(dimensionName(one.dimension))])}
      />
      <Values key={dimension} dimension={dimension} {...choosing} />
    </div>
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
            filters={filters}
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
