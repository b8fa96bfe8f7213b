export { armsToRun } from "./baselines";
export { Experiment } from "./experiment";
export { Quality } from "./quality";
export { setupChanges } from "./setup-changes";
export { tasksToTell } from "./statistics";
export { tradeOffScorer } from "./trade-offs";
