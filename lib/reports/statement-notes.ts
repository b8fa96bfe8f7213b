import type { Answer } from "./index";

/** Unknown, not zero, where there is spend and none of it is priced. */
export const statementTotal = ({ amount_usd, total, lines }: Answer<"statement">) =>
  total.cost_usd === "0" && lines.some((line) => line.amount_usd === null) ? null : amount_usd;

/** What a statement's total cannot know, for the page and the terminal alike. */
export const statementNotes = ({ is_open, total }: Answer<"statement">): string[] => [
  ...(is_open ? ["The period has not ended, so more spend may come."] : []),
  ...total.gaps.map(({ what, why }) => `${what}: ${why}`),
  "Requests that were never logged are not in it.",
];
