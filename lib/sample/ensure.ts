import { DAY_MS } from "@/lib/calendar";
import { ImportRun } from "@/lib/ingest/import-run";
import type { Ledger } from "@/lib/query/ledger";
import { sampleLogs } from "./logs";

const NAME = "synthetic sample";

/** Fills the sample's own store, once, through the same importer as real logs. */
export async function ensureSample({ usage, settings }: Ledger) {
  const earlier = await usage.imports({ limit: 100 });
  if (earlier.some(({ status }) => status === "done")) return;
  for (const { id, status } of earlier) if (status === "interrupted") await usage.retract(id);

  const budget = { filter: [], tz: "UTC", monthly_usd: null, max_truncation_percent: null };
  await settings.saveBudget({ ...budget, name: "All advisor spend", monthly_usd: "600", filter: ["role=advisor"] });
  await settings.saveBudget({
    ...budget,
    name: "Support",
    monthly_usd: "80",
    max_truncation_percent: 5,
    filter: ["team=support"],
  });

  // It ends with a whole day, so that two processes that make it at once make the same.
  const end = Date.now() - (Date.now() % DAY_MS) - 1;
  async function* bytes() {
    for (const text of sampleLogs({ seed: 1, end, days: 60, scale: 1 })) yield Buffer.from(text);
  }
  const run = new ImportRun(await usage.beginImport({ name: NAME, via: "sample" }));
  await run.complete(() => run.addStream(NAME, bytes()));
}
