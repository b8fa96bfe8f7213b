import fc from "fast-check";
import { clickHouse } from "./clickhouse";

/** On ClickHouse every ledger is a database to make, so a property is tried on its first few cases only. */
export const runsOf = (count) => (clickHouse ? Math.min(count, 8) : count);

export const holds = (count, ...args) =>
  fc.assert(fc.asyncProperty(...args), { seed: 20_261_231, numRuns: runsOf(count) });

/** All that the reports say of a ledger, in a form in which equal ledgers are equal. */
export async function stateOf(ledger) {
  const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  return {
    spend: await ledger.ask("spend", { by: "role,model,day,conversation,tag:team,tag:extra,source,agent,project" }),
    overview: (await ledger.ask("overview")).total,
    calls: sorted((await ledger.ask("advice")).calls),
    conversations: sorted((await ledger.ask("conversations")).conversations),
    caching: (await ledger.ask("caching")).scenarios,
    values: await ledger.ask("filterValues"),
  };
}
