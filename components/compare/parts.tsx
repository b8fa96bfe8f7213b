import { Card } from "@/components/ui/card";
import { Table } from "@/components/ui/table";
import type { Part } from "@/lib/analysis/compare/decompose";
import { count, dollars, dollarsInDetail, signedDollars } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Comparison = Answer<"compare">;
type Side = Comparison["current"];

const FACTORS: Record<Part, { name: string; of(side: Side): string }> = {
  conversations: { name: "Conversations", of: (side) => count(side.conversations) },
  calls_per_conversation: {
    name: "Priced calls per conversation",
    of: (side) => count(side.calls_per_conversation, 2),
  },
  prompt_size: { name: "Prompt tokens per call", of: (side) => count(side.prompt_per_call) },
  advice_length: { name: "Output tokens per call", of: (side) => count(side.output_per_call) },
  rate: {
    name: "Rate per million tokens (model and caching)",
    of: (side) => dollarsInDetail(side.per_million_tokens_usd),
  },
};

function DivergingBar({ share }: { share: number }) {
  const width = 50 * Math.abs(share);
  return (
    <span
      aria-hidden
      className="relative block h-2.5 w-48 before:absolute before:-inset-y-1 before:left-1/2 before:border-l before:border-other"
    >
      <span
        className={`absolute inset-y-0 rounded-xs ${share > 0 ? "bg-advisor" : "bg-first"}`}
        style={{ width: `${width}%`, left: `${share > 0 ? 50 : 50 - width}%` }}
      />
    </span>
  );
}

export function Parts({ comparison, csv }: { comparison: Comparison; csv: string }) {
  const { baseline, current, parts, change_usd } = comparison;
  const largest = Math.max(...[...parts, comparison].map((part) => Math.abs(Number(part.change_usd)))) || 1;
  const rows = [
    ...parts.map((part) => ({ ...FACTORS[part.part], change: part.change_usd })),
    { name: "Advisor spend", of: (side: Side) => dollars(side.advisor_usd), change: change_usd },
  ];
  return (
    <Card
      title="Where the change came from"
      about="Each factor is moved in turn, from the top, so the parts add up exactly before rounding."
      csv={csv}
    >
      <Table
        label="The parts of the change"
        rows={rows}
        rowClass={(row) => row === rows.at(-1) && "font-semibold"}
        columns={[
          {
            head: "Factor",
            text: (row) => <span className="block max-sm:w-44 max-sm:whitespace-normal">{row.name}</span>,
          },
          { head: "Effect", figure: (row) => signedDollars(row.change) },
          { head: "Less or more", text: (row) => <DivergingBar share={Number(row.change) / largest} /> },
          { head: "Baseline", figure: (row) => row.of(baseline) },
          { head: "Compared", figure: (row) => row.of(current) },
        ]}
      />
    </Card>
  );
}
