import { SplitBar } from "@/components/charts/split-bar";
import { Swatch } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Table, Under } from "@/components/ui/table";
import { ORIGINS, originName } from "@/lib/analysis/origin-names";
import { count, dollars, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";

type Context = Answer<"context">;
type Figures = Omit<Context["servers"][number], "server">;
type Line = Figures & { name: string; about?: string; isPart?: true };

const MOST_LINES = 14;

/** An MCP server is one line, with its tools under it where it has several. */
function linesOf({ origins, servers }: Context): Line[][] {
  const alone = origins
    .filter(({ server }) => !server)
    .map((row): Line[] => [{ ...row, name: originName(row), about: row.tool ? undefined : ORIGINS[row.origin].about }]);
  const together = servers.map(({ server, ...figures }): Line[] => {
    const tools = origins
      .filter((row) => row.server === server)
      .map((row): Line => ({ ...row, name: row.tool?.slice(`mcp__${server}__`.length) ?? "", isPart: true }));
    const name = `Results of the MCP server ${server}`;
    return tools.length > 1 ? [{ ...figures, name }, ...tools] : [{ ...figures, name, about: tools[0]?.name }];
  });
  return [...alone, ...together].sort(([a], [b]) => Number(b?.cost_usd) - Number(a?.cost_usd));
}

function OriginTable({
  label,
  lines,
  scale,
  hasAdvisor,
}: {
  label: string;
  lines: Line[];
  scale: string;
  hasAdvisor: boolean;
}) {
  return (
    <Table
      label={label}
      rows={lines}
      rowClass={(line) => Boolean(line.isPart) && "text-[13px] text-muted"}
      columns={[
        {
          head: "Origin",
          prose: ({ name, about, isPart, cost_usd, advisor_usd }) =>
            isPart ? (
              <span className="block pl-4 wrap-anywhere">{name}</span>
            ) : (
              <div className="flex flex-col gap-1 wrap-anywhere sm:w-96">
                <span>
                  {name}
                  {about && <Under>{about}</Under>}
                </span>
                <SplitBar
                  whole={scale}
                  parts={{ executor: Number(cost_usd) - Number(advisor_usd), advisor: advisor_usd }}
                />
              </div>
            ),
        },
        {
          head: "Cost",
          figure: (line) => <span className={line.isPart ? "" : "font-semibold"}>{dollars(line.cost_usd)}</span>,
        },
        { head: "Share", figure: (line) => percent(line.share) },
        hasAdvisor && { head: "The advisor's part", figure: (line) => dollars(line.advisor_usd) },
        { head: "Mean tokens", figure: (line) => line.mean_tokens !== null && count(line.mean_tokens) },
        { head: "Prompts that carry it", figure: (line) => line.mean_requests !== null && count(line.mean_requests) },
      ]}
    />
  );
}

export function Origins({ context, csv }: { context: Context; csv: string }) {
  const groups = linesOf(context);
  const rest = groups.slice(MOST_LINES);
  const shared = {
    scale: groups[0]?.[0]?.cost_usd ?? "0",
    hasAdvisor: context.origins.some((row) => row.advisor_usd !== "0"),
  };
  return (
    <Card
      title="Spend by origin"
      about={`Every request pays for its whole prompt again. These parts add up to ${dollars(context.cost_usd)}.`}
      action={
        shared.hasAdvisor && (
          <span className="flex gap-4 text-[13px] text-muted">
            <Swatch colour="executor">Executor and other</Swatch>
            <Swatch colour="advisor">Advisor</Swatch>
          </span>
        )
      }
      csv={csv}
    >
      <OriginTable label="Spend by origin" lines={groups.slice(0, MOST_LINES).flat()} {...shared} />
      {rest.length > 0 && (
        <details>
          <summary className="w-fit text-[13px] text-muted hover:text-ink">
            {count(rest.length)} more, together{" "}
            {dollars(usd(sumMoney(rest, ([line]) => parseUsd(line?.cost_usd ?? "0"))))}
          </summary>
          <OriginTable label="Spend by the smaller origins" lines={rest.flat()} {...shared} />
        </details>
      )}
    </Card>
  );
}
