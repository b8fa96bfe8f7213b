// A run's totals are kept under the ids that were asked for, while its responses name the bare model.

import type { Merged } from "@/lib/usage/derive/merged";
import { inTimeOrder } from "@/lib/usage/derive/merged";
import type { Region } from "@/lib/usage/pricing/model-id";
import { namesAModel, normalizeModelId, regionInId } from "@/lib/usage/pricing/model-id";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { Balance, holds, sizeOf } from "./balance";

const idOf = (model: string | undefined) => normalizeModelId(model ?? "");

/**
 * The model behind each id that names none, such as an application inference profile. Each model that a run's
 * responses used and its totals lack goes with the smallest such id that has room for it.
 */
function modelsBehindAliases(runs: LogRecord[], responses: LogRecord[]): Map<string, string> {
  const models = new Map<string, string>();
  for (const { run, run_responses, conversation } of runs) {
    const totals = run?.totals ?? [];
    const aliases = totals.filter(({ model }) => model && !namesAModel(model) && !models.has(model));
    if (aliases.length === 0) continue;
    const shown = new Set(run_responses);
    const own = responses.filter((one) => (shown.size > 0 ? shown.has(one.id) : one.conversation === conversation));
    const used = new Balance(
      own.flatMap(({ usage, model }) =>
        (usage?.iterations ?? []).map((pass) => ({ ...pass, model: pass.model ?? model })),
      ),
    );
    const listed = new Set(totals.map(({ model = "" }) => idOf(models.get(model) ?? model)));
    const free = aliases.filter(({ model }) => !used.byModel.has(idOf(model))).sort((a, b) => sizeOf(a) - sizeOf(b));
    for (const [id, tokens] of [...used.byModel].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a))) {
      if (listed.has(id) || !tokens.model) continue;
      // Where none has room, the index is -1, which takes the largest.
      const [alias] = free.splice(
        free.findIndex((one) => holds(one, tokens)),
        1,
      );
      if (alias?.model) models.set(alias.model, tokens.model);
    }
  }
  return models;
}

/** Puts each run's totals under the models that answered, and gives its responses the region that it asked for. */
export function reconcileAskedIds(records: Merged[]) {
  const runs = records
    .filter(({ record }) => record.run)
    .sort(inTimeOrder)
    .map(({ record }) => record);
  if (runs.length === 0) return;
  const responses = records.map(({ record }) => record).filter(({ kind }) => kind === "response");

  const models = modelsBehindAliases(runs.toReversed(), responses);
  const renamed = (passes: Iteration[]) =>
    passes.map((pass) => ({ ...pass, model: models.get(pass.model ?? "") ?? pass.model }));
  const regions = new Map<string, Region>();
  for (const record of runs) {
    const run = record.run as NonNullable<LogRecord["run"]>;
    if (models.size > 0) record.run = { ...run, totals: renamed(run.totals), share: run.share && renamed(run.share) };
    for (const { model } of run.totals) {
      const region = regionInId(model);
      if (region) regions.set(`${idOf(model)} ${record.conversation}`, region);
    }
  }
  if (regions.size > 0)
    for (const record of responses) record.region ??= regions.get(`${idOf(record.model)} ${record.conversation}`);
}
