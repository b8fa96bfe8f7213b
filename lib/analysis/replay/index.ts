// The replay's front door. Nothing outside this folder imports any other file of it.

export * from "./chains";
export * from "./conversation";
export * from "./histogram";
export * from "./levers/advisor-caching";
export * from "./levers/calls";
export * from "./levers/cap";
export * from "./levers/compaction";
export * from "./levers/executor-cache";
export * from "./levers/models";
export * from "./origins";
export * from "./practice";
export * from "./published";
export * from "./rate-class";
export * from "./scenario";
export * from "./sums";
export * from "./traffic";
export * from "./workload";
