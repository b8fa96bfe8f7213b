import { LISTED_BY_ID } from "./list-prices";

export type PairStatus = "valid" | "invalid" | "not_covered";

const NEW_TOKENIZER_FROM_VERSION = 4.7;

/** An executor accepts the advisors of its own line and of every line above. Takes canonical ids. */
export function pairStatus(executor: string | null, advisor: string): PairStatus {
  const listedAdvisor = LISTED_BY_ID.get(advisor);
  if (listedAdvisor?.neverAdvises) return "invalid";
  const executorLine = LISTED_BY_ID.get(executor ?? "")?.pairLine;
  if (!executorLine || !listedAdvisor?.pairLine) return "not_covered";
  return listedAdvisor.pairLine <= executorLine ? "valid" : "invalid";
}

export function advisorsAtLeastAsStrongAs(advisor: string): string[] {
  const row = LISTED_BY_ID.get(advisor)?.pairLine ?? 0;
  return [...LISTED_BY_ID]
    .filter(([id, listed]) => id !== advisor && !listed.neverAdvises && listed.pairLine && listed.pairLine <= row)
    .map(([id]) => id);
}

/** Models from 4.7 on count about 30% more tokens for the same text: 1 for a swap to them, -1 for one away. */
export function tokenizerShift(from: string | null, to: string): number {
  const [before, after] = [from, to].map((id) => LISTED_BY_ID.get(id ?? "")?.version);
  if (!before || !after) return 0;
  return Number(after >= NEW_TOKENIZER_FROM_VERSION) - Number(before >= NEW_TOKENIZER_FROM_VERSION);
}
