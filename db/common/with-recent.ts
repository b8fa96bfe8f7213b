import { isSameData } from "@/lib/collections";

const RECENT = 6;

/** Neighbouring rows mostly have the same few values, and comparing them is far quicker than making their JSON. */
export function withRecent<Value, Result>(find: (value: Value) => Result): (value: Value) => Result {
  const recent: { value: Value; result: Result }[] = [];
  return (value) => {
    for (const known of recent) if (isSameData(known.value, value)) return known.result;
    const result = find(value);
    if (recent.unshift({ value, result }) > RECENT) recent.pop();
    return result;
  };
}
