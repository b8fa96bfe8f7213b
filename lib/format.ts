// How figures read, on the pages and in the terminal alike. Money stays a decimal string, which Intl rounds exactly.

import { dimensionOf } from "./usage/dimensions";

export const UNKNOWN = "—";

function once<Value>(create: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= create());
}

const dollarFormat = (options: Intl.NumberFormatOptions) =>
  once(() => new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", ...options }));
const inCents = dollarFormat({});
const underACent = dollarFormat({ maximumSignificantDigits: 2 });
const inDetail = dollarFormat({ minimumFractionDigits: 4, maximumFractionDigits: 4 });
const inFull = dollarFormat({ maximumFractionDigits: 12 });

type Amount = string | number | null | undefined;

function formatWith(usual: () => Intl.NumberFormat, smallest: number, amount: Amount): string {
  if (amount === null || amount === undefined) return UNKNOWN;
  const size = Math.abs(Number(amount));
  return (size > 0 && size < smallest ? underACent : usual)()
    .format(amount as number)
    .replace("-", "−");
}

/** A cost under a cent is never $0.00. */
export const dollars = (amount: Amount) => formatWith(inCents, 0.01, amount);

/** For a cost that stands alone, where a dash could be read as nothing. */
export const costName = (amount: Amount) => (amount === null ? "Unknown" : dollars(amount));

/** For the cost of one call or response. */
export const dollarsInDetail = (amount: Amount) => formatWith(inDetail, 0.0001, amount);

export const exactDollars = (amount: Amount) => formatWith(inFull, 0, amount);

/** As many decimals as the longest of the amounts needs, so that a column of exact costs lines up. */
export function alignedDollars(amounts: (string | null)[]) {
  const places = amounts.reduce((most, amount) => Math.max(most, amount?.split(".")[1]?.length ?? 0), 2);
  const format = dollarFormat({ minimumFractionDigits: Math.min(places, 12), maximumFractionDigits: 12 });
  return (amount: Amount) => formatWith(format, 0, amount);
}

export const signedDollars = (amount: string) => (Number(amount) > 0 ? "+" : "") + dollars(amount);

export const withoutSign = (amount: string) => amount.replace("-", "");

export function dollarRange(low: string, high: string, format = dollars): string {
  return format(low) === format(high) ? format(low) : `${format(low)} to ${format(high)}`;
}

export function count(value: number | null | undefined, decimals = 0): string {
  return value === null || value === undefined
    ? UNKNOWN
    : value.toLocaleString("en-US", { maximumFractionDigits: decimals });
}

export const compactCount = (value: number) =>
  value.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });

export function percent(share: number | null | undefined): string {
  if (share === null || share === undefined) return UNKNOWN;
  if (share > 0 && share < 0.0005) return "<0.1%";
  const needsDecimal = Math.abs(share) < 0.1 || (share > 0.99 && share < 1);
  return `${count(share * 100, needsDecimal ? 1 : 0)}%`.replace("-", "−");
}

export const counted = (value: number, singular: string, plural = `${singular}s`) =>
  `${count(value)} ${value === 1 ? singular : plural}`;

export function duration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return UNKNOWN;
  const seconds = ms / 1000;
  if (seconds < 90) return `${count(seconds, seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${count(seconds / 60)} min` : `${count(seconds / 3600, 1)} h`;
}

export const modelName = (id: string | null | undefined) => id?.replace(/^claude-/, "") ?? "unknown model";

export const pairName = (executor: string | null, advisor: string | null) =>
  `${modelName(executor)} → ${modelName(advisor)}`;

export function dayName(day: string, withYear = false): string {
  return new Date(day).toLocaleDateString("en-US", {
    month: "short",
    day: "numeric",
    year: withYear ? "numeric" : undefined,
    timeZone: "UTC",
  });
}

export const monthName = (day: string, month: "short" | "long" = "long", withYear = true) =>
  new Date(day).toLocaleDateString("en-US", { month, year: withYear ? "numeric" : undefined, timeZone: "UTC" });

export function periodName(from: string | null | undefined, to: string | null | undefined): string {
  if (from && to)
    return from === to
      ? dayName(from, true)
      : `${dayName(from, from.slice(0, 4) !== to.slice(0, 4))} – ${dayName(to, true)}`;
  return from ? `From ${dayName(from, true)}` : to ? `Until ${dayName(to, true)}` : "All data";
}

export function timeName(iso: string | null, timeZone: string, style: "full" | "clock" = "full"): string {
  if (!iso) return "Undated";
  const parts =
    style === "full" ? ({ dateStyle: "medium", timeStyle: "short" } as const) : ({ timeStyle: "medium" } as const);
  return new Date(iso).toLocaleString("en-US", { ...parts, hourCycle: "h23", timeZone });
}

export const SOURCE_NAMES: Record<string, string> = {
  api: "API",
  claude_code: "Claude Code",
  managed_agents: "Managed Agents",
};

export const sentenceCase = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const dimensionName = (dimension: string) =>
  dimension.startsWith("tag:") ? dimension.slice(4) : dimension.replaceAll("_", " ");

export function filterName(filter: string): string {
  const [dimension = "", value] = filter.split(/=(.*)/s);
  return value
    ? `${dimensionName(dimension)}: ${dimension === "hour" ? value.replace("T", " ") : value}`
    : `no ${dimensionName(dimension)}`;
}

/** Joins the sentences that apply. */
export const sentences = (...some: (string | false | undefined)[]) => some.filter(Boolean).join(" ");

export const listed = (items: string[]) => new Intl.ListFormat("en-GB").format(items);

/** Tells imports of different paths apart in three characters, which are too few to give a path away. */
export function markOf(paths: string[]) {
  const mark = [...paths.toSorted().join()].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 46_649, 0);
  return `(${mark.toString(36).padStart(3, "0")})`;
}

/** An audit entry's options. A file of teams can have thousands. */
export const detailsText = (details: string[]) =>
  details.slice(0, 8).join(", ") + (details.length > 8 ? ` and ${count(details.length - 8)} more` : "");

/** A value of a dimension as the pages show it. */
export function valueName({ name, value }: { name: string; value: string | null }): string {
  if (value === null) return dimensionOf(name).on === "time" ? "Undated" : `No ${dimensionName(name)}`;
  if (name === "source") return SOURCE_NAMES[value] ?? value;
  if (name === "hour") return `${dayName(value.slice(0, 10), true)}, ${value.slice(11, 13)}:00`;
  if (name === "day" || name === "week") return dayName(value, true);
  return dimensionOf(name).isModel ? modelName(value) : value;
}

/** Leaves other alphabets alone, since some of their letters have an ASCII letter as their lower case. */
export const lowerCase = (address: string) => address.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
