import { Chart } from "@/components/charts/chart";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { modelName } from "@/lib/format";
import { CACHING_NAMES } from "./caching-names";
import { ParamSelect, ParamSlider } from "./controls";

export async function modelChoices(view: View): Promise<[string, string][]> {
  const { prices } = await view.ask("prices");
  return [...new Set(prices.map((price) => price.model))].map((model) => [model, modelName(model)]);
}

export async function calculatorCard(view: View) {
  const { model, first_prompt, growth, gap_seconds } = view.params;
  const options = { model, first_prompt, growth, gap_seconds };
  const result = await view.ask("calculator", options);
  const breakEven = (ttl: "5m" | "1h") =>
    result.break_even_calls[ttl]
      ? `pays from call ${result.break_even_calls[ttl]}`
      : `does not pay within ${result.curve.length} calls`;
  return (
    <Card
      title="Calculator"
      about="The advisor's prompt cost in a made-up conversation. Move the sliders to match yours."
      csv={view.wholeCsv("/simulations/calculator", "curve", options)}
    >
      <div className="grid gap-x-6 gap-y-2 sm:grid-cols-2 lg:grid-cols-4">
        <ParamSelect param="model" label="Advisor" value={result.model} choices={await modelChoices(view)} />
        <ParamSlider
          param="first_prompt"
          label="First prompt"
          value={result.first_prompt}
          range={[1000, 200_000, 1000]}
          unit=" tokens"
        />
        <ParamSlider
          param="growth"
          label="Growth per call"
          value={result.growth}
          range={[0, 100_000, 1000]}
          unit=" tokens"
        />
        <ParamSlider
          param="gap_seconds"
          label="Gap between calls"
          value={result.gap_seconds}
          range={[30, 4200, 30]}
          unit=" s"
        />
      </div>
      <p role="status" className="font-medium">
        Caching at 5m {breakEven("5m")}. At 1h it {breakEven("1h")}.
      </p>
      <Chart
        label="Prompt cost by number of calls"
        rows={result.curve}
        x="calls"
        xName="Calls in the conversation"
        unit="dollars"
        series={[
          { field: "off_usd", name: CACHING_NAMES.off, colour: "other", shape: "line" },
          { field: "ttl_5m_usd", name: CACHING_NAMES["5m"], colour: "first", shape: "line" },
          { field: "ttl_1h_usd", name: CACHING_NAMES["1h"], colour: "second", shape: "line" },
        ]}
      />
    </Card>
  );
}
