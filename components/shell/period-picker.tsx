"use client";

import { CalendarDays } from "lucide-react";
import { Field } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import { dayAt } from "@/lib/calendar";
import { periodName } from "@/lib/format";
import { type Period, presetsOn } from "./periods";

const ALL = "All data";
/** Keeps a year of two digits from being sent. */
const DAYS = { min: "2000-01-01", max: "2099-12-31" };

interface Props {
  period: Period;
  tz: string;
  dated?: Period | null;
  /** What having no period means here. */
  unset?: string;
  /** For a page on which having no period does not mean all the data. */
  offersAll?: boolean;
  isAll?: boolean;
  onChange(period: Period, isAll?: boolean): void;
}

export function PeriodPicker({ period, tz, dated, unset = ALL, offersAll, isAll, onChange }: Props) {
  const name = period.from || period.to ? periodName(period.from, period.to) : isAll ? ALL : unset;
  const none = { from: null, to: null };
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
        const choose = (chosen: Period, label?: string) => {
          onChange(chosen, label === ALL);
          close();
        };
        return (
          <>
            <div className="flex flex-col">
              {Object.entries({
                [unset]: none,
                ...presetsOn(dayAt(Date.now(), tz)),
                ...(offersAll && { [ALL]: none }),
              }).map(([label, preset]) => (
                <button
                  key={label}
                  type="button"
                  className="rounded-md px-2 py-1.5 text-left hover:bg-well"
                  onClick={() => choose(preset, label)}
                >
                  {label}
                </button>
              ))}
            </div>
            <form
              className="mt-2 grid grid-cols-2 gap-2 border-t border-line pt-3"
              action={(form) => {
                const [from = null, to = null] = (form.getAll("day") as string[]).sort();
                choose({ from, to });
              }}
            >
              <Field
                label="From"
                type="date"
                name="day"
                required
                {...DAYS}
                defaultValue={period.from ?? dated?.from ?? ""}
              />
              <Field label="To" type="date" name="day" required {...DAYS} defaultValue={period.to ?? dated?.to ?? ""} />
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
