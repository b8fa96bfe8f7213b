import { openLedger } from "@/db/open";
import { parseOptions } from "@/lib/options";
import { dataOptions } from "@/lib/query/query";
import type { RawOptions, ReportName } from "@/lib/reports";
import { answerParent } from "@/lib/rpc";
import { answer } from "./in-thread";

const KEPT_ANSWERS = 64;

const kept = new Map<string, Promise<string>>();

const analyst = {
  /** The answer as JSON. It is kept until the store changes, so a page that is opened again costs nothing. */
  async answer(name: ReportName, options: RawOptions): Promise<string> {
    const { usage } = await openLedger(parseOptions(dataOptions, options).data);
    const key = JSON.stringify([await usage.revision(), name, options]);
    const json = kept.get(key) ?? answer(name, options).then(JSON.stringify);
    json.catch(() => kept.delete(key));
    kept.delete(key);
    kept.set(key, json);
    if (kept.size > KEPT_ANSWERS) kept.delete(kept.keys().next().value as string);
    return json;
  },
};

export type AnalystThread = typeof analyst;

answerParent(analyst);
