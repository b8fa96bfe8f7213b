"use client";

import { CalendarDays } from "lucide-react";
import { Field } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import { dayAt } from "@/lib/calendar";
import { periodName } from "@/lib/format";
import { type Period, presetsOn } from "./periods";

interface Props {
  period: Period;
  tz: string;
  dated?: Period | null;
  /** What having no period means here. */
  unset?: string;
  onChange(period: Period, preset?: string): void;
}

export function PeriodPicker({ period, tz, dated, unset = "All data", onChange }: Props) {
  const name = period.from || period.to ? periodName(period.from, period.to) : unset;
  return (
    <Popover
      label={
        <>
          <CalendarDays aria-hidden className="size-4 text-muted" />
          <span className="sr-only">Period:</span>
          {name}
        </>
      }
    >
      {(close) => {
        const choose = (chosen: Period, preset?: string) => {
          onChange(chosen, preset);
          close();
        };
        return (
          <>
            <div className="flex flex-col">
              {Object.entries({ [unset]: { from: null, to: null }, ...presetsOn(dayAt(Date.now(), tz)) }).map(
                ([label, preset]) => (
                  <button
                    key={label}
                    type="button"
                    className="rounded-md px-2 py-1.5 text-left hover:bg-well"
                    onClick={() => choose(preset, label)}
                  >
                    {label}
                  </button>
                ),
              )}
            </div>
            <form
              className="mt-2 grid grid-cols-2 gap-2 border-t border-line pt-3"
              action={(form) => {
                const [from = null, to = null] = (form.getAll("day") as string[]).sort();
                choose({ from, to });
              }}
            >
              <Field label="From" type="date" name="day" required defaultValue={period.from ?? dated?.from ?? ""} />
              <Field label="To" type="date" name="day" required defaultValue={period.to ?? dated?.to ?? ""} />
              <p className="self-center text-xs text-muted">Days in {tz}</p>
              <button type="submit" className="button button-primary">
                Apply
              </button>
            </form>
          </>
        );
      }}
    </Popover>
  );
}
