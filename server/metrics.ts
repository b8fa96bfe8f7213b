import type { ServerResponse } from "node:http";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import * as z from "zod";
import { dayAt, firstDayOf } from "@/lib/calendar";
import { ascending, groupBy } from "@/lib/collections";
import { parseOptions, timeZone } from "@/lib/options";
import type { Only } from "@/lib/query/limited";
import type { Ask, RawOptions } from "@/lib/reports";
import type { SpendRow } from "@/lib/reports/spend";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";

const PREFIX = "advisor_ledger_";
/** Logs choose these names, so only the costliest get series of their own. */
const MOST = { model: 10, team: 30 };
const OTHER = "(other)";

const options = z.strictObject({ tz: timeZone.default("UTC") }, "The only option here is tz.");

const costOf = (rows: SpendRow[]) => sumMoney(rows, ({ cost_usd }) => parseUsd(cost_usd ?? "0"));

/** No value is the empty label, which Prometheus reads as none. */
function labeller(rows: SpendRow[], dimension: keyof typeof MOST) {
  const named = rows.filter((row) => row[dimension] !== null);
  const ranked = [...groupBy(named, (row) => row[dimension])]
    .map(([value, own]) => ({ value, cost: costOf(own) }))
    .sort((a, b) => ascending(b.cost, a.cost));
  const kept = new Set(ranked.slice(0, MOST[dimension]).map(({ value }) => value));
  return (row: SpendRow) => (row[dimension] === null ? "" : kept.has(row[dimension]) ? String(row[dimension]) : OTHER);
}

/** What the store says now. The gauges are made afresh for each scrape, so that a series that has ended goes. */
async function ledgerMetrics(ask: Ask, tz: string, withImports: boolean): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: PREFIX + name, help, labelNames, registers: [registry] });
  const filter = `month=${firstDayOf(dayAt(Date.now(), tz), "month").slice(0, 7)}`;
  const { rows, total } = await ask("spend", { by: "role,model,team", filter, tz });

  const priced = (rows as SpendRow[]).filter((row) => row.cost_usd !== null);
  const [modelOf, teamOf] = [labeller(priced, "model"), labeller(priced, "team")];
  const labelsOf = (row: SpendRow) => ({ role: String(row.role), model: modelOf(row), team: teamOf(row) });
  const spend = gauge("month_spend_usd", "This month's priced spend, in US dollars.", ["role", "model", "team"]);
  // Prometheus has only floats, so each exact sum becomes one at the very end.
  for (const same of groupBy(priced, (row) => JSON.stringify(labelsOf(row))).values())
    spend.set(labelsOf(same[0]), Number(usd(costOf(same))));

  const counts = {
    responses: "responses",
    advisor_calls: "advisor calls",
    truncated_calls: "advisor calls that were cut off",
    failed_calls: "advisor calls that failed",
    unpriced_responses: "responses on a model with no price, which the spend lacks",
    unmetered_calls: "billed calls with no logged cost, which the spend lacks",
    unfinished_responses: "responses logged before their end, whose output is understated",
  } as const;
  for (const [name, what] of Object.entries(counts))
    gauge(`month_${name}`, `This month's ${what}.`).set(total[name as keyof typeof counts]);

  if (!withImports) return registry;
  const { imports } = await ask("imports", {});
  const recent = gauge("recent_imports", "The latest 100 imports, by status.", ["status"]);
  for (const status of ["running", "done", "interrupted"])
    recent.set({ status }, imports.filter((one) => one.status === status).length);
  return registry;
}

/** The server's health and this month's spend, as Prometheus reads them. */
export class Metrics {
  private readonly health = new Registry();
  private readonly answers = new Counter({
    name: `${PREFIX}http_responses_total`,
    help: "HTTP responses, by the first digit of their status.",
    labelNames: ["status"],
    registers: [this.health],
  });

  constructor(private readonly asking: (only: Only) => Ask) {
    collectDefaultMetrics({ register: this.health });
    // A series that first appears at 1 has no rate, so the first error would pass unseen.
    for (const status of ["2xx", "3xx", "4xx", "5xx"]) this.answers.inc({ status }, 0);
  }

  count(response: ServerResponse) {
    response.once("finish", () => this.answers.inc({ status: `${Math.floor(response.statusCode / 100)}xx` }));
  }

  async serve(given: RawOptions, only: Only, response: ServerResponse) {
    const spend = await ledgerMetrics(this.asking(only), parseOptions(options, given).tz, !only);
    const all = only ? spend : Registry.merge([this.health, spend]);
    const text = await all.metrics();
    response.writeHead(200, { "content-type": all.contentType, "cache-control": "no-store" }).end(text);
  }
}
