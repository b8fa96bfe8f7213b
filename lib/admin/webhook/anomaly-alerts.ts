import { BASELINE_DAYS } from "@/lib/analysis/anomalies/days";
import { anomalyText } from "@/lib/analysis/anomalies/names";
import { addDays, DAY_MS, dayAt, firstDaysIn } from "@/lib/calendar";
import { sentences } from "@/lib/format";
import { maskedKey } from "@/lib/ledger/forgetting";
import type { Ledger } from "@/lib/query/ledger";
import { filters } from "@/lib/query/query";
import { importsSince, type ListedAnomaly, loadAnomalies } from "@/lib/reports/anomalies";
import { standoutSentence } from "@/lib/reports/standout";
import type { Forgotten } from "@/lib/usage/forgotten";
import { STAND_IN } from "@/lib/usage/forgotten";
import type { Notice } from "./deliver";
import { scheduleIn, siteUrlIn } from "./schedule";

/** A look rests this many times as long as it took, so that a large store is not kept busy. */
const REST_PER_RUN = 50;
/** Silence changes nothing in the store, so it is looked for this often in any case. */
const LONGEST_REST_MS = 10 * 60_000;

const lastLooks = new WeakMap<
  Ledger["usage"],
  { state: string; forgotten: Forgotten; at: number; restMs: number; due: Notice[] }
>();

/** A conversation runs away once. Anything else is known by its workload and its first day. */
function keyOf({ signal, dimension, value, filter }: ListedAnomaly, day: string): string {
  const subject = dimension === "conversation" ? [value] : [day, ...filter, value];
  return `anomaly:${signal}:${JSON.stringify(subject)}`;
}

/** Logs that arrive late can move an anomaly's first day, so a message about any of its days counts as its own. */
async function settledKeyOf({ settings }: Ledger, anomaly: ListedAnomaly, forgotten: Forgotten): Promise<string> {
  const keyOn = (day: string) => maskedKey(keyOf(anomaly, day), forgotten);
  // The traffic of a forgotten team or project has joined that of none, and its anomaly is no news there.
  const isNameless = anomaly.filter.some((one) => /^(?:team|project)=$/.test(one));
  for (const day of firstDaysIn(addDays(anomaly.day, -1), anomaly.last_day, "day")) {
    if (await settings.findDelivery(keyOn(day))) return keyOn(day);
    const ofDay = isNameless ? await settings.listDeliveryKeys(`anomaly:${anomaly.signal}:["${day}"`) : [];
    const ofForgotten = ofDay.find((key) => key.includes(`=${STAND_IN}"`));
    if (ofForgotten) return ofForgotten;
  }
  return keyOn(anomaly.day);
}

async function look(ledger: Ledger, tz: string, now: number, forgotten: Forgotten): Promise<Notice[]> {
  const today = dayAt(now, tz);
  const { anomalies } = await loadAnomalies(ledger, { from: addDays(today, -1), to: today, tz, filter: [] }, now);
  // Where logs come as files, a workload's empty day may only be waiting for its file.
  const hasFiles = (await importsSince(ledger, now - BASELINE_DAYS * DAY_MS)).some(({ via }) => via !== "live");
  const due: Notice[] = [];
  for (const anomaly of anomalies.toReversed()) {
    if (anomaly.signal === "stopped" && hasFiles) continue;
    // A conversation's id can hold a forgotten name, and its link would pass that on.
    const path = forgotten.scrubbed(anomaly.value) === anomaly.value ? anomaly.link : "/#anomalies";
    const { kind, day, filter, value } = anomaly;
    const own = kind === "runaway" ? [{ name: "conversation", value }] : filters.parse(filter);
    async function lines() {
      const hasSpend = ["runaway", "spike", "cache_break"].includes(kind);
      const standout =
        hasSpend &&
        (await standoutSentence(ledger, { from: day, to: day, tz, filter: own }, "Most of that day's spend"));
      const conversation = kind === "runaway" && path === anomaly.link && `The conversation is ${value}.`;
      return [
        {
          text: forgotten.scrubbed(sentences(anomalyText(anomaly), conversation, standout)),
          link: (await siteUrlIn(ledger.settings)) + path,
        },
      ];
    }
    due.push({ key: await settledKeyOf(ledger, anomaly, forgotten), lines, about: { filter } });
  }
  return due;
}

/** The anomalies that lasted into yesterday or today, so that old logs send nothing. */
export async function anomalyAlerts(ledger: Ledger, now: number, forgotten: Forgotten): Promise<Notice[]> {
  const { tz } = await scheduleIn(ledger.settings);
  const state = `${tz} ${await ledger.usage.revision()}`;
  const last = lastLooks.get(ledger.usage);
  if (last?.forgotten === forgotten && now - last.at < (last.state === state ? LONGEST_REST_MS : last.restMs))
    return last.due;
  const start = performance.now();
  const due = await look(ledger, tz, now, forgotten);
  const restMs = Math.min(LONGEST_REST_MS, REST_PER_RUN * (performance.now() - start));
  lastLooks.set(ledger.usage, { state, forgotten, at: now, restMs, due });
  return due;
}
