import { LargestSavings } from "@/components/plans/largest";
import type { View } from "@/components/shell/view";

/** The plans' headline, and the first few of them. */
export async function TopPlans({ view }: { view: View }) {
  const answer = await view.ask("recommendations");
  return (
    <>
      <p>{answer.verdict}</p>
      {answer.plans.length > 0 && <LargestSavings view={view} answer={answer} />}
    </>
  );
}
