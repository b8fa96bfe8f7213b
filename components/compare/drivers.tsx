import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { FACTORS, type Factor } from "@/lib/analysis/compare/factors";
import { causeName } from "@/lib/analysis/compare/wording";
import { count, dollars, dollarsInDetail, filterName, percent, sentenceCase, signedDollars } from "@/lib/format";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { FactorTable, type Level } from "./factor-table";
import { againstIn, type Comparing, csvOf } from "./sides";

const ROWS_SHOWN = 12;

/** Each factor's heading, the figure that it follows, and the page that shows more of it. */
const ABOUT: Record<Factor, { head: string; level: Level; path: string }> = {
  volume: { head: "Volume", level: { name: "Requests", format: count }, path: "/conversations" },
  prompt_size: {
    head: "Prompt size",
    level: { name: "Prompt tokens per request", format: count },
    path: "/conversations",
  },
  cache: { head: "Cache", level: { name: "Cache hit rate", format: percent }, path: "/cache" },
  output: { head: "Output", level: { name: "Output tokens per request", format: count }, path: "/conversations" },
  model: {
    head: "Model",
    level: { name: "Model's price for a million input tokens", format: dollars },
    path: "/explore",
  },
  advisor: {
    head: "Advice per request",
    level: { name: "Advisor's cost per request", format: dollarsInDetail },
    path: "/advice",
  },
};

const AMOUNTS = ["change_usd", ...FACTORS.map((factor) => `${factor}_usd` as const)] as const;

/** The advisor is left out where neither side has a known cost of advice, so that it never reads as $0.00. */
const factorsIn = ({ baseline, current }: Comparing["comparison"]) =>
  FACTORS.filter((factor) => factor !== "advisor" || Number(baseline.advisor_usd) || Number(current.advisor_usd));

export function Drivers({ view, comparison }: Comparing) {
  const { drivers, current, compares } = comparison;
  const [first] = drivers;
  if (!first) return null;
  const others = drivers.slice(ROWS_SHOWN);
  const sums = AMOUNTS.map((field) => [field, usd(sumMoney(others, (row) => parseUsd(row[field])))]);
  const rest: typeof first = {
    ...first,
    ...Object.fromEntries(sums),
    name: `${count(others.length)} more`,
    filter: [],
    without: [],
  };
  const period = { from: current.from, to: current.to };
  function narrowed({ filter }: typeof rest) {
    const against = againstIn(view);
    const vs_filter = compares === "filters" ? [...against.vs_filter, ...filter] : [];
    return view.narrowed("/compare", filter, { ...against, vs_filter });
  }
  return (
    <Card
      title="Whose spend changed, and why"
      csv={csvOf(view, "drivers")}
      action={
        compares === "periods" && (
          <Link href={view.href("/explore", { ...period, sort: "change" })}>By another label</Link>
        )
      }
    >
      <Table
        label="The drivers of the change"
        rows={others.length > 0 ? [...drivers.slice(0, ROWS_SHOWN), rest] : drivers}
        columns={[
          {
            head: "Who",
            name: (row) =>
              row === rest ? (
                row.name
              ) : (
                <>
                  <Link className="quiet-link" href={narrowed(row)}>
                    {row.name}
                  </Link>
                  {row.without.length > 0 && <Under>without {row.without.map(filterName).join(", ")}</Under>}
                </>
              ),
          },
          { head: "Change", figure: (row) => <b className="font-semibold">{signedDollars(row.change_usd)}</b> },
          {
            head: "Mostly from",
            text: (row) =>
              row !== rest && (
                <Link
                  href={view.narrowed(ABOUT[row.factor].path, row.filter, {
                    ...period,
                    by: row.factor === "model" ? "model" : null,
                  })}
                >
                  {sentenceCase(causeName(row.factor, Number(row[`${row.factor}_usd`]) > 0))}
                </Link>
              ),
          },
          ...factorsIn(comparison).map((factor) => ({
            head: ABOUT[factor].head,
            figure: (row: typeof rest) => (
              <span className={row !== rest && factor === row.factor ? "font-medium" : "text-muted"}>
                {signedDollars(row[`${factor}_usd`])}
              </span>
            ),
          })),
        ]}
      />
    </Card>
  );
}

export function Factors({ view, comparison }: Comparing) {
  const { drivers, baseline, current, total_change_usd } = comparison;
  if (total_change_usd === null) return null;
  const factors = comparison.factors.filter(({ factor }) => factorsIn(comparison).includes(factor));
  return (
    <Card title="What changed overall" csv={csvOf(view, "factors")}>
      <FactorTable
        label="The factors of the change"
        withLevels={drivers.length === 1}
        rows={factors.map((row) => ({
          ...row,
          ...ABOUT[row.factor].level,
          ...(drivers.length > 1 && { name: ABOUT[row.factor].head }),
        }))}
        total={{
          name: "Total spend",
          change_usd: total_change_usd,
          baseline: baseline.cost_usd,
          compared: current.cost_usd,
        }}
      />
    </Card>
  );
}
