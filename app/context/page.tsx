import { SplitBar } from "@/components/charts/split-bar";
import { Origins } from "@/components/context/origins";
import { linkToStep } from "@/components/conversations/timeline";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { Card, Columns } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Caveats, Method, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { lacksOfContext, originName } from "@/lib/analysis/origin-names";
import { costName, count, dimensionName, dollars, percent, sentenceCase, timeName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "What fills the context" };

function sizeName({ over_tokens: over, up_to_tokens: upTo }: Answer<"context">["sizes"][number]) {
  if (over === null) return "Not split by origin";
  return !upTo ? `Over ${count(over)}` : over === 0 ? `Up to ${count(upTo)}` : `${count(over)} to ${count(upTo)}`;
}

/** Nothing, where no request has a value of the dimension. */
async function spendBy(view: View, dimension: "skill" | "agent_type") {
  const rows = (await view.ask("ranking", { dimension })).rows.filter(({ value }) => value !== null);
  const name = dimensionName(dimension);
  return (
    rows.length > 0 && (
      <Card
        key={dimension}
        title={`By ${name}`}
        about={`The whole cost of the requests made ${dimension === "skill" ? "under each skill" : "by each kind of subagent"}.`}
        action={<Link href={view.href("/explore", { by: dimension })}>Explore</Link>}
      >
        <Table
          label={`Spend by ${name}`}
          rows={rows}
          columns={[
            {
              head: sentenceCase(name),
              name: ({ value }) => (
                <Link className="quiet-link" href={view.narrowed("/context", [`${dimension}=${value}`])}>
                  {value}
                </Link>
              ),
            },
            { head: "Cost", figure: (row) => costName(row.cost_usd) },
          ]}
        />
      </Card>
    )
  );
}

export default definePage({ path: "/context", isScoped: true }, async (view) => {
  const [context, ...rankings] = await Promise.all([
    view.ask("context"),
    spendBy(view, "skill"),
    spendBy(view, "agent_type"),
  ]);
  const { verdict, origins, sizes, additions, unpriced_requests } = context;
  if (origins.length + unpriced_requests === 0) return <NothingSelected view={view} path="/context" />;
  return (
    <>
      <Verdict>{verdict}</Verdict>
      <Caveats lines={lacksOfContext(context)} />
      {origins.length > 0 && <Origins context={context} csv={view.csv("/context", "origins")} />}
      <Columns>
        {sizes.length > 0 && (
          <Card
            title="Spend by size of prompt"
            action={<Link href={view.href("/simulate#compaction")}>Simulate compacting earlier</Link>}
            csv={view.csv("/context", "sizes")}
          >
            <Table
              label="Spend by size of prompt"
              rows={sizes}
              columns={[
                {
                  head: "Tokens in the prompt",
                  name: (row) => (
                    <span className="flex flex-col gap-1.5">
                      {sizeName(row)}
                      <SplitBar
                        whole={context.cost_usd}
                        parts={{ executor: Number(row.cost_usd) - Number(row.advisor_usd), advisor: row.advisor_usd }}
                      />
                    </span>
                  ),
                },
                { head: "Cost", figure: (row) => <b className="font-semibold">{dollars(row.cost_usd)}</b> },
                { head: "Share", figure: (row) => percent(row.share) },
                { head: "Prompts", figure: (row) => count(row.requests) },
              ]}
            />
          </Card>
        )}
        {rankings.some(Boolean) && <div className="flex min-w-0 flex-col gap-5">{rankings}</div>}
      </Columns>
      {additions.length > 0 && (
        <Card
          title="The costliest single additions"
          about="Each came into a prompt once, and was paid for by every prompt that carried it."
          csv={view.csv("/context", "additions")}
        >
          <Table
            label="The costliest single additions"
            rows={additions}
            columns={[
              {
                head: "What",
                name: (row) => <Link href={linkToStep(view, row.conversation, row.step)}>{originName(row)}</Link>,
              },
              { head: "Cost", figure: (row) => <b className="font-semibold">{dollars(row.cost_usd)}</b> },
              { head: "Tokens", figure: (row) => count(row.tokens) },
              { head: "Prompts that carried it", figure: (row) => count(row.requests) },
              { head: "When", text: (row) => timeName(row.time, view.tz) },
              { head: "Conversation", text: (row) => <span className="text-muted">{row.conversation}</span> },
            ]}
          />
        </Card>
      )}
      <Method
        lines={[
          "Only counts of tokens and names of tools are read. A prompt's growth goes first to the output before it, and the rest to the advice, the tools or the user's message that came between.",
          "Tools that were called together share their growth equally, so their parts are estimates.",
          "Each prompt's cost is split by the tokens that it holds. A response that consults has several prompts: the advisor's, which is split like the one before it, and the next one.",
        ]}
      />
    </>
  );
});
