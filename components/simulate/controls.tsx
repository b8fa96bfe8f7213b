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
  value: number | null;
  range: [min: number, max: number, step: number];
  unit?: string;
  /** The step past the maximum stands for no limit. */
  canBeUnlimited?: boolean;
  /** Keeps the value that another control has by default, once this one is set. */
  keeps?: Partial<Record<TextParam, string>>;
}

export function ParamSlider({
  param,
  label,
  value,
  range: [min, max, step],
  unit = "",
  canBeUnlimited,
  keeps,
}: SliderProps) {
  const { params, setParams, isPending } = useParams("replace");
  const end = canBeUnlimited ? max + step : max;
  const current = params[param] === "none" ? end : Number(params[param] ?? value ?? end);
  return (
    <>
      {isPending && <PendingBar />}
      <Slider
        label={label}
        shown={canBeUnlimited && current === end ? "No limit" : `${count(current)}${unit}`}
        {...{ min, max: end, step, value: current }}
        onValue={(next) =>
          setParams(
            { ...keeps, [param]: canBeUnlimited && Number(next) === end ? "none" : next },
            { limitUrlUpdates: throttle(120) },
          )
        }
      />
    </>
  );
}

export function ParamSelect({
  param,
  label,
  value = "",
  choices,
}: Control & { value?: string; choices: [string, string][] }) {
  const { params, setParams, isPending } = useParams("replace");
  return (
    <>
      {isPending && <PendingBar />}
      <SelectField
        label={label}
        choices={choices}
        value={params[param] ?? value}
        onChange={(event) => setParams({ [param]: event.target.value || null })}
      />
    </>
  );
}
