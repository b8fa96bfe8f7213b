"use client";

import { useParams } from "@/components/shell/use-params";
import { SelectField } from "@/components/ui/field";
import { PendingBar } from "@/components/ui/link";
import { dimensionName, sentenceCase } from "@/lib/format";

const TIMES = ["hour", "day", "week", "month"];

export function GroupPicker({ by: [first = "", second = ""], dimensions }: { by: string[]; dimensions: string[] }) {
  const { setParams, isPending } = useParams();
  const all = [...new Set([...dimensions, "conversation", ...TIMES, first, second])].filter(Boolean);
  const goesWith = (one: string, other: string) => one !== other && !(TIMES.includes(one) && TIMES.includes(other));
  const choicesOf = (names: string[]) =>
    names.map((name): [string, string] => [name, sentenceCase(dimensionName(name))]);
  const choose = (one: string, other: string) =>
    setParams({ by: other && goesWith(one, other) ? `${one},${other}` : one, search: null, cursor: null });
  return (
    <div className="grid grid-cols-2 gap-2 max-sm:w-full sm:w-88">
      {isPending && <PendingBar />}
      <SelectField
        label="Group by"
        value={first}
        choices={choicesOf(all)}
        onChange={(event) => choose(event.target.value, second)}
      />
      <SelectField
        label="Then by"
        value={second}
        choices={[["", "Nothing"], ...choicesOf(all.filter((name) => goesWith(name, first)))]}
        onChange={(event) => choose(first, event.target.value)}
      />
    </div>
  );
}
