import { takenBy } from "@/lib/options";
import { REPORTS } from "@/lib/reports";

/** The low and high saving that a recommendation's simulator finds, when asked as its link asks. */
export async function savingInSimulator(ledger, { id, simulator, simulator_options: options }) {
  const report = simulator === "models" ? "otherModels" : simulator;
  const result = await ledger.ask(report, { recommendation: id, ...takenBy(REPORTS[report].options, options) });
  const found = (result.replay ?? result).scenarios?.[options.caching] ?? result;
  return [found.saving_low_usd ?? found.saving_usd, found.saving_high_usd ?? found.saving_usd];
}
