import { DAY_MS } from "@/lib/calendar";
import { ImportRun } from "@/lib/ingest/import-run";
import type { Ledger } from "@/lib/query/ledger";
import { addExperiment } from "./experiment";
import { sampleLogs } from "./logs";

const NAME = "synthetic sample";

/** Fills the sample's own store, afresh on each day that it is used, through the same importer as real logs. */
export async function ensureSample(ledger: Ledger) {
  const { usage, settings } = ledger;
  const earlier = await usage.imports({ limit: 100 });
  const today = Date.now() - (Date.now() % DAY_MS);
  // The scores come last, so a sample that has them is whole.
  if (earlier.some((one) => one.status === "done" && one.summary?.scores_stored && one.started_at >= today)) return;
  for (const { id, status } of earlier) if (status !== "running") await usage.retract(id);

  const budget = {
    filter: [],
    tz: "UTC",
    monthly_usd: null,
    daily_usd: null,
    max_truncation_percent: null,
    on_limit: "warn" as const,
    each: null,
  };
  await settings.saveBudget({ ...budget, name: "All advisor spend", monthly_usd: "600", filter: ["role=advisor"] });
  await settings.saveBudget({
    ...budget,
    name: "Support",
    monthly_usd: "80",
    max_truncation_percent: 5,
    filter: ["team=support"],
  });

  // The sample ends with a whole day, so that two processes that make it at once make the same.
  const end = today - 1;
  async function* bytes() {
    for (const text of sampleLogs({ seed: 1, end, days: 60, scale: 1 })) yield Buffer.from(text);
  }
  const run = new ImportRun(await usage.beginImport({ name: NAME, via: "sample" }));
  await run.complete(() => run.addStream(NAME, bytes()));
  await addExperiment(ledger, end, 60);
}
