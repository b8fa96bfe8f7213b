import * as z from "zod";
import { isoTime } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { dataOptions } from "@/lib/query/query";
import { splitFields, tally } from "@/lib/query/tally";
import { usd, usdOrNull } from "@/lib/usage/pricing/money";
import { priceRow, type Rates } from "@/lib/usage/pricing/price-book";
import { isUnmetered } from "@/lib/usage/row";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { toolNamesIn } from "@/lib/usage/tools";
import { callFields } from "./advice";
import { defineReport } from "./report";

/** Tokens × rate, for each kind of token used. The rate is per million tokens, or per thousand searches. */
function chargesOf(tokens: Tokens, rates: Rates | null) {
  const charges = TOKEN_FIELDS.filter((field) => tokens[field] > 0).map((field) => ({
    item: field,
    count: tokens[field],
    rate_usd: rates && usd(rates[field] * (field === "searches" ? 1000n : 1_000_000n)),
    cost_usd: rates && usd(rates[field] * BigInt(tokens[field])),
  }));
  if (!tokens.nanodollars) return charges;
  const cost_usd = rates && usd(rates.nanodollar * BigInt(tokens.nanodollars));
  return [...charges, { item: "reported" as const, count: 1, rate_usd: null, cost_usd }];
}

export const response = defineReport({
  summary: "One response: its iterations as tokens × rate, and where it was imported from.",
  options: dataOptions.extend({ id: z.string().describe("The response's id.") }),
  tables: ["charges", "origins"],
  async run({ usage, book }, { id }) {
    const found = await usage.findResponse(id);
    if (!found) throw new LedgerError("not_found", "No stored response has this id.");
    const { merged: record, origins } = found;
    const rows = found.rows.map((row) => ({ ...row, ...priceRow(row, book) }));
    const labels = rows[0]?.labels;
    const iterations = rows.map((row) => ({
      role: row.kind.role,
      model: book.canonical(row.kind.model),
      in_top_level_usage: !row.kind.hidden && !row.kind.tokenless,
      cost_usd: usdOrNull(row.cost),
      modifiers: (row.rates?.modifiers ?? []).map(({ name, promptFactor, outputFactor }) => ({
        name,
        prompt_factor: promptFactor,
        output_factor: outputFactor,
      })),
      charges: chargesOf(row.tokens, row.rates),
      call: row.kind.outcome ? callFields(row, book) : null,
    }));
    return {
      id,
      kind: record.kind,
      time: isoTime(found.time),
      time_source: found.timeSource,
      ...splitFields(tally(rows)),
      /** Some part of it has no price or no usage, so that the cost is that of the rest. */
      is_partly_priced: rows.some(({ kind, cost }) => (cost === null && !kind.tokenless) || isUnmetered(kind)),
      conversation: found.conversation,
      thread: found.thread,
      source: record.source ?? "api",
      user: labels?.user ?? null,
      project: labels?.project ?? null,
      branch: labels?.branch ?? null,
      tags: labels?.tags ?? {},
      effort: record.effort ?? null,
      service_tier: record.service_tier ?? null,
      stop_reason: record.stop_reason ?? null,
      unfinished: record.stop_reason === null,
      limit: record.limit ?? null,
      skill: labels?.skill ?? null,
      agent_type: labels?.agent_type ?? null,
      tools: toolNamesIn(record) ?? [],
      duration_ms: record.duration_ms ?? null,
      advisor_options: record.advisor_options ?? null,
      iterations,
      charges: iterations.flatMap(({ role, model, charges }, index) =>
        charges.map((charge) => ({ iteration: index + 1, role, model, ...charge })),
      ),
      origins: origins.map((origin) => ({ ...origin, imported_at: isoTime(origin.imported_at) })),
    };
  },
});
