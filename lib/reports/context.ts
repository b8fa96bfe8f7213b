import { ORIGINS, type Origin } from "@/lib/analysis/origin-names";
import type { Addition, Carried, Counted, OriginSum, Row } from "@/lib/analysis/replay";
import { nanodollarsOf, OriginSums, Sums, splitPrompts, sumsAt, toolsByServer } from "@/lib/analysis/replay";
import { isoTime } from "@/lib/calendar";
import { ascending, groupBy, ratio, sumOf } from "@/lib/collections";
import { counted, dollars, percent, sentences } from "@/lib/format";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { type Money, NANODOLLAR, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import { promptOf } from "@/lib/usage/tokens";
import { HIDDEN_MCP_TOOL, serverOf } from "@/lib/usage/tools";
import { replay } from "./replay";
import { defineReport } from "./report";

/** Each band has the prompts over its size, up to the next one's. */
const BANDS = [0, 50_000, 100_000, 200_000, 500_000];
const ADDITIONS_KEPT = 10;

const SIDES = ["executor", "advisor"] as const;
const sideOf = (sums: Sums, side: (typeof SIDES)[number]) =>
  sums.where(({ role }) => (role === "advisor") === (side === "advisor"));

function describeAddition({ pass, origin, tool, tokens }: Addition, carried: Carried) {
  return {
    conversation: pass.conversation.name,
    /** The place in the conversation's timeline, from 1, of the pass whose prompt gained these tokens. */
    step: pass.step,
    time: isoTime(pass.time),
    origin,
    tool,
    tokens: Math.round(tokens),
    requests: carried.requests,
    cost_usd: usd(BigInt(nanodollarsOf(carried)) * NANODOLLAR),
  };
}

/** Takes conversations one at a time, and keeps only sums and the few costliest additions. */
class Context {
  readonly origins = new OriginSums();
  /** The requests whose prompts are split, by band. */
  readonly bands: Sums[] = [];
  readonly unsplit = new Sums();
  readonly costliest: { nanodollars: number; fields: ReturnType<typeof describeAddition> }[] = [];

  add({ conversation, calls, passes }: Counted) {
    for (const pass of passes) this.addRow(pass, pass.prompt > 0);
    for (const call of calls) this.addRow(call, call.pass !== undefined);
    const isWhole = passes.length === conversation.passes.length && calls.length === conversation.calls.length;
    const chosen = isWhole ? undefined : new Set<Row>([...passes, ...calls]);
    splitPrompts(conversation, (row) => chosen?.has(row) ?? true, this.addAddition);
  }

  private addRow(row: Row, isSplit: boolean) {
    const prompt = promptOf(row.tokens);
    let band = 0;
    while (prompt > (BANDS[band + 1] ?? Infinity)) band++;
    (isSplit ? sumsAt(this.bands, band) : this.unsplit).add(row);
  }

  private readonly addAddition = (addition: Addition, carried: Carried) => {
    this.origins.add(addition, carried);
    const [{ costliest }, nanodollars] = [this, nanodollarsOf(carried)];
    if (nanodollars < (costliest[ADDITIONS_KEPT - 1]?.nanodollars ?? 1)) return;
    if (addition.origin === "start" || addition.origin === "summary") return;
    costliest.push({ nanodollars, fields: describeAddition(addition, carried) });
    costliest
      .sort(
        ({ nanodollars: a, fields: one }, { nanodollars: b, fields: other }) =>
          b - a || ascending(one.conversation, other.conversation) || one.step - other.step,
      )
      .splice(ADDITIONS_KEPT);
  };
}

interface Part extends Pick<OriginSum, "tool" | "additions" | "tokens" | "requests"> {
  origin: Origin;
  executor: Money;
  advisor: Money;
}

const costOfPart = ({ executor, advisor }: Part) => executor + advisor;

/** Shares are rounded to nano-dollars. The largest takes what that leaves over, so that the parts add up exactly. */
function partsOf({ origins, bands, unsplit }: Context): Part[] {
  const split = Sums.of(bands);
  const parts = origins
    .list()
    .sort((a, b) => ascending(a.origin, b.origin) || ascending(a.tool ?? "", b.tool ?? ""))
    .map(
      (sum): Part => ({
        ...sum,
        executor: BigInt(sum.executor) * NANODOLLAR,
        advisor: BigInt(sum.advisor) * NANODOLLAR,
      }),
    );
  const [output, other] = (["output", "other"] as const).map(
    (origin): Part => ({ origin, tool: null, additions: 0, tokens: 0, requests: 0, executor: 0n, advisor: 0n }),
  ) as [Part, Part];
  for (const side of SIDES) {
    const own = sideOf(split, side);
    const [largest] = parts.toSorted((a, b) => ascending(b[side], a[side]));
    if (largest) largest[side] += own.promptCost() - sumMoney(parts, (part) => part[side]);
    output[side] = own.outputCost();
    other[side] = own.cost() - own.promptCost() - own.outputCost() + sideOf(unsplit, side).cost();
  }
  return [...parts, output, other]
    .filter((part) => costOfPart(part) !== 0n)
    .sort((a, b) => ascending(costOfPart(b), costOfPart(a)));
}

function figuresOf(parts: Part[], total: Money) {
  const [cost, additions] = [sumMoney(parts, costOfPart), sumOf(parts, (part) => part.additions)];
  return {
    cost_usd: usd(cost),
    share: shareOf(cost, total),
    advisor_usd: usd(sumMoney(parts, (part) => part.advisor)),
    mean_tokens: ratio(
      sumOf(parts, (part) => part.tokens),
      additions,
    ),
    /** How many requests paid for one addition. */
    mean_requests: ratio(
      sumOf(parts, (part) => part.requests),
      additions,
    ),
  };
}

function verdictOn(context: Context, parts: Part[], total: Money) {
  if (total === 0n) return "Nothing here has a known cost.";
  const prompts = Sums.of(context.bands).promptCost();
  if (prompts === 0n) return "These logs do not show single prompts, so they cannot tell what filled them.";
  const [tool] = toolsByServer(context.origins.list());
  const largest = parts.find(({ origin }) => origin !== "output" && origin !== "other") as Part;
  const ofBill = (amount: Money) => `${percent(shareOf(amount, total))} of the bill`;
  const carried = (requests: number) => `carried through ${counted(Math.round(requests), "request")}, on average`;
  const name = largest.origin === "start" ? `the ${ORIGINS.start.about}` : ORIGINS[largest.origin].name;
  return sentences(
    tool &&
      `Results of ${tool.name} were ${ofBill(BigInt(tool.nanodollars) * NANODOLLAR)}: ${carried(tool.meanRequests)}.`,
    `Prompts ${tool ? "as a whole " : ""}were ${ofBill(prompts)}.`,
    !largest.tool && `The largest part, ${dollars(usd(costOfPart(largest)))}, was ${name.toLowerCase()}.`,
  );
}

export const context = defineReport({
  summary: "What the prompts were made of: spend by origin and tool, by size of prompt, and the costliest additions.",
  options: queryOptions,
  tables: ["origins", "servers", "sizes", "additions"],
  thread: () => "replay",
  async run(ledger, query) {
    const sums = new Context();
    await replay(ledger, await selectionOf(ledger, query), (counted) => sums.add(counted));
    const parts = partsOf(sums);
    const total = sumMoney(parts, costOfPart);
    const costWhere = (matches: (part: Part) => boolean) => usd(sumMoney(parts.filter(matches), costOfPart));
    const ofServers = parts.filter(({ tool }) => tool && serverOf(tool));
    const sizeFields = (own: Sums) => ({
      requests: own.priced().rows,
      cost_usd: usd(own.cost()),
      share: shareOf(own.cost(), total),
      advisor_usd: usd(sideOf(own, "advisor").cost()),
    });
    return {
      ...scopeOf(query),
      verdict: verdictOn(sums, parts, total),
      cost_usd: usd(total),
      prompt_usd: usd(Sums.of(sums.bands).promptCost()),
      /** What the logs lack: the names of tools, those of MCP tools, the size of prompts, and prices. */
      unnamed_tools_usd: costWhere(({ origin, tool }) => origin === "tool" && !tool),
      hidden_mcp_tools_usd: costWhere(({ tool }) => tool === HIDDEN_MCP_TOOL),
      unsplit_usd: usd(sums.unsplit.where(({ role }) => role !== "compaction").cost()),
      unpriced_requests: Sums.of([...sums.bands, sums.unsplit]).where((kind, { rates }) => !rates && !kind.tokenless)
        .rows,
      origins: parts.map((part) => ({
        origin: part.origin,
        tool: part.tool,
        server: part.tool && serverOf(part.tool),
        ...figuresOf([part], total),
      })),
      /** Each MCP server's rows of `origins`, together. */
      servers: [...groupBy(ofServers, ({ tool }) => serverOf(tool as string) as string)]
        .map(([server, own]) => ({ server, ...figuresOf(own, total) }))
        .sort((a, b) => Number(b.cost_usd) - Number(a.cost_usd)),
      /** Both sizes are null in the row of what has no known prompt. */
      sizes: [
        ...sums.bands.flatMap((own, band) => ({
          over_tokens: BANDS[band] as number | null,
          up_to_tokens: BANDS[band + 1] ?? null,
          ...sizeFields(own),
        })),
        { over_tokens: null, up_to_tokens: null, ...sizeFields(sums.unsplit) },
      ].filter(({ cost_usd }) => cost_usd !== "0"),
      additions: sums.costliest.map(({ fields }) => fields),
    };
  },
});
