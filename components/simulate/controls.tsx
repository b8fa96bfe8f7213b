"use client";

import { throttle } from "nuqs";
import type { TextParam } from "@/components/shell/search-params";
import { useParams } from "@/components/shell/use-params";
import { SelectField, Slider } from "@/components/ui/field";
import { PendingBar } from "@/components/ui/link";
import { count } from "@/lib/format";

interface Control {
  param: TextParam;
  label: string;
}

interface SliderProps extends Control {
  /** What the server used, which stands in while the URL has no value. */
  value: number;
  range: [min: number, max: number, step: number];
  unit?: string;
}

export function ParamSlider({ param, label, value, range: [min, max, step], unit = "" }: SliderProps) {
  const { params, setParams, isPending } = useParams("replace");
  const current = Number(params[param] ?? value);
  return (
    <>
      {isPending && <PendingBar />}
      <Slider
        label={label}
        shown={`${count(current)}${unit}`}
        {...{ min, max, step, value: current }}
        onValue={(next) => setParams({ [param]: next }, { limitUrlUpdates: throttle(120) })}
      />
    </>
  );
}

export function ParamSelect({
  param,
  label,
  value = "",
  choices,
  clears = [],
}: Control & { value?: string; choices: [string, string][]; clears?: TextParam[] }) {
  const { params, setParams, isPending } = useParams("replace");
  return (
    <>
      {isPending && <PendingBar />}
      <SelectField
        label={label}
        choices={choices}
        value={params[param] ?? value}
        onChange={(event) =>
          setParams({ ...Object.fromEntries(clears.map((name) => [name, null])), [param]: event.target.value || null })
        }
      />
    </>
  );
}
