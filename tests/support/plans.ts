/** The low and high saving that a recommendation's simulator finds, when asked as its link asks. */
export async function savingInSimulator(ledger, { id, simulator, simulator_options: options }) {
  const result = await ledger.ask(simulator === "models" ? "otherModels" : simulator, {
    recommendation: id,
    ...options,
  });
  const found = (result.replay ?? result).scenarios?.[options.caching] ?? result;
  return [found.saving_low_usd ?? found.saving_usd, found.saving_high_usd ?? found.saving_usd];
}
