import type { StoredConversation } from "./stored";

/** How well a conversation went, by the measure that `name` stands for. */
export interface Score {
  conversation: string;
  name: string;
  /** From 0 to 1. A pass is 1 and a failure 0. */
  value: number;
  /** A digest of what was attempted. Conversations that share it are compared with each other. */
  task: string | null;
}

export interface ScoredConversation extends StoredConversation {
  score: Pick<Score, "value" | "task"> | null;
}
