import type { ComponentProps } from "react";

const LABEL = "flex min-w-0 flex-col gap-1 text-[13px] font-medium";

export function Field({ label, ...input }: { label: string } & ComponentProps<"input">) {
  return (
    <label className={LABEL}>
      {label}
      <input className="input text-sm font-normal" autoComplete="off" {...input} />
    </label>
  );
}

export function SelectField({
  label,
  choices,
  ...select
}: { label: string; choices: [value: string, name: string][] } & ComponentProps<"select">) {
  return (
    <label className={LABEL}>
      {label}
      <select className="input text-sm font-normal" {...select}>
        {choices.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Slider({
  label,
  shown,
  onValue,
  ...input
}: { label: string; shown: string; onValue(value: string): void } & ComponentProps<"input">) {
  return (
    <label className={LABEL}>
      <span className="flex justify-between gap-3">
        {label}
        <span aria-hidden className="font-normal tabular-nums">
          {shown}
        </span>
      </span>
      <input
        type="range"
        className="h-9 w-full"
        aria-valuetext={shown}
        onChange={(event) => onValue(event.target.value)}
        {...input}
      />
    </label>
  );
}

/** A form sends it as the request's body. */
export const CsvField = () => (
  <Field
    label="CSV file"
    type="file"
    name="file"
    required
    className="h-9 w-full min-w-0 text-sm font-normal file:mr-2 file:h-9 file:rounded-lg file:border file:border-line file:px-3 file:font-medium"
  />
);
