import { counted, dollars } from "@/lib/format";
import { gapsIn } from "@/lib/query/gaps";
import type { Answer } from "./index";

/** Unknown, not zero, where there is spend and none of it is priced. */
export const statementTotal = ({ amount_usd, total, lines }: Answer<"statement">) =>
  total.cost_usd === "0" && lines.some((line) => line.amount_usd === null) ? null : amount_usd;

/** What a statement's total cannot know, for the page and the terminal alike. */
export function statementNotes({ is_open, total, undated }: Answer<"statement">): string[] {
  const amount = undated.cost_usd === null ? "an unknown amount" : dollars(undated.cost_usd);
  return [
    ...(is_open ? ["The period has not ended, so more spend may come."] : []),
    ...gapsIn(total).map(({ what, why }) => `${what}: ${why}`),
    ...(undated.responses > 0
      ? [`${counted(undated.responses, "undated response")}: ${amount} is in no statement, and may belong to this one.`]
      : []),
    "Requests that were never logged are not in it.",
  ];
}
