import { Chart } from "@/components/charts/chart";
import { definePage } from "@/components/shell/page";
import { ParamSlider } from "@/components/simulate/controls";
import { FromPlan, startOf } from "@/components/simulate/from-plan";
import { NothingToReplay } from "@/components/simulate/nothing-to-replay";
import { ReplayScope } from "@/components/simulate/replay-scope";
import { ToolCode } from "@/components/simulate/tool-code";
import { Card } from "@/components/ui/card";
import { Facts, Method, Notes, Verdict } from "@/components/ui/prose";
import { BUDGET_STEPS, leftOutNote } from "@/lib/analysis/simulate/notes";
import { count, dollars } from "@/lib/format";

export const metadata = { title: "Fewer calls" };

const limitIn = (param: string | null) => (param === "none" ? null : param);

export default definePage({ path: "/simulate/uses", isScoped: true }, async (view) => {
  const { max_uses, per_conversation } = view.params;
  const result = await view.ask("uses", {
    ...startOf(view),
    max_uses: limitIn(max_uses),
    per_conversation: limitIn(per_conversation),
  });
  if (result.calls === 0) return <NothingToReplay view={view} path="/simulate/uses" leftOut={result.left_out} />;
  const hasNoLimit = max_uses === "none" && !limitIn(per_conversation);
  const range: [number, number, number] = [1, result.curve.length, 1];
  // A plan may propose a larger limit than the curve shows.
  const longRange: typeof range = [1, Math.max(range[1], result.per_conversation ?? 0), 1];
  return (
    <>
      <FromPlan view={view} path="/simulate/uses" of={result.recommendation} />
      <Verdict>{hasNoLimit ? "With no limit, nothing changes. Move a slider." : result.verdict}</Verdict>
      <ReplayScope of={result} />
      <Card title="Limits on the number of calls">
        <div className="grid gap-x-8 gap-y-3 md:grid-cols-[3fr_2fr]">
          <div className="flex min-w-0 flex-col gap-3">
            <div className="grid gap-x-6 sm:grid-cols-2">
              <ParamSlider
                param="max_uses"
                label="Calls per turn (max_uses)"
                value={result.max_uses}
                range={range}
                canBeUnlimited
              />
              <ParamSlider
                param="per_conversation"
                label="Calls per conversation"
                value={result.per_conversation}
                range={longRange}
                canBeUnlimited
                keeps={{ max_uses: max_uses ?? String(result.max_uses ?? "none") }}
              />
            </div>
            <Facts
              facts={{
                "Advisor cost now": dollars(result.logged_usd),
                "Under these limits": !hasNoLimit && dollars(result.cost_usd),
                "Calls dropped": !hasNoLimit && count(result.calls_dropped),
              }}
            />
            <Notes
              lines={[
                result.per_conversation !== null &&
                  `The API has no limit for a conversation, so count the calls yourself. ${BUDGET_STEPS}`,
              ]}
            />
          </div>
          {!hasNoLimit && result.max_uses && (
            <ToolCode tool={{ ...result.tool, max_uses: result.max_uses }} workload={result.tool_workload} />
          )}
        </div>
      </Card>
      {result.curve.some((point) => point.per_conversation_dropped > 0) && (
        <Card title="What each limit would save" csv={view.csv("/simulations/uses", "curve", startOf(view))}>
          <Chart
            label="Saving by limit"
            rows={result.curve}
            x="limit"
            xName="Calls allowed"
            unit="dollars"
            series={[
              { field: "max_uses_saving_usd", name: "Per turn (max_uses)", colour: "first", shape: "bar" },
              { field: "per_conversation_saving_usd", name: "Per conversation", colour: "second", shape: "bar" },
            ]}
          />
        </Card>
      )}
      <Notes lines={[leftOutNote(result.left_out)]} />
      <Method lines={result.assumptions} />
    </>
  );
});
