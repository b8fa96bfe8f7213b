export { Experiment } from "./experiment";
export { Quality } from "./quality";
export { setupChanges } from "./setup-changes";
export { tradeOffScorer } from "./trade-offs";
