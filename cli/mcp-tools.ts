// The reports as MCP tools. Their options come from the table of reports, and their answers are cut to fit a prompt.

import { once } from "node:events";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { machineZone } from "@/lib/calendar";
import { describeError, LedgerError } from "@/lib/errors";
import { takenBy } from "@/lib/options";
import { type Answer, type Ask, type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import { DIMENSION_NAMES } from "@/lib/usage/dimensions";
import packageJson from "@/package.json" with { type: "json" };

const MOST_CHARACTERS = 8000;
const ROWS_TRIED = [15, 8, 4, 2, 1, 0];
const MOST_NAMES = 20;
const NOT_OFFERED = ["data", "cursor", "limit", "recommendation"];

const tool = <Name extends ReportName>(report: Name, page: string, ...fields: (keyof Answer<Name>)[]) => ({
  report,
  page,
  fields: fields as string[],
});

const TOOLS = new Map(
  Object.entries({
    spend: tool("explore", "/explore", "total", "comparison", "row_count", "rows"),
    what_changed: tool("drivers", "/compare", "verdict", "caveats", "baseline", "current", "drivers"),
    plans: tool("recommendations", "/plans", "verdict", "window", "recommendations"),
    context: tool("context", "/context", "verdict", "cost_usd", "origins", "servers", "additions"),
    cache: tool("cache", "/cache", "verdict", "hit_rate", "wasted_usd", "causes", "workloads"),
    advice: tool("outcomes", "/advice", "total", "by_team", "by_cap", "errors"),
    conversations: tool("conversations", "/conversations", "conversations"),
    anomalies: tool("anomalies", "/", "verdict", "anomalies"),
    budgets: tool("budgets", "/settings/budgets", "budgets"),
    statement: tool("statement", "/statement", "amount_usd", "invoice_usd", "closed_at", "charges", "apart", "total"),
    filter_values: tool("filterValues", "/explore", "dimensions"),
  }),
);

function inputSchemaOf(report: ReportName) {
  const { properties = {}, required } = z.toJSONSchema(REPORTS[report].options, {
    io: "input",
    unrepresentable: "any",
  });
  const offered = Object.entries(properties)
    .filter(([name]) => !NOT_OFFERED.includes(name))
    .map(([name, property]) => {
      // A day's pattern is a few hundred characters, in every tool.
      const { pattern: _, default: __, ...brief } = property as z.core.JSONSchema.JSONSchema;
      return [name, brief];
    });
  return { type: "object" as const, properties: Object.fromEntries(offered), required };
}

/** Every list but the gaps is cut to the same length, and says how many rows it lacks. */
function shortened(answer: object): string {
  const withRows = (rows: number) =>
    JSON.stringify(answer, (name, value) => {
      if (typeof value === "number") return Number(value.toFixed(4));
      if (!Array.isArray(value) || name === "gaps") return value;
      const most = typeof value[0] === "object" ? rows : MOST_NAMES;
      return value.length > most ? [...value.slice(0, most), `${value.length - most} more on the page`] : value;
    });
  return withRows(ROWS_TRIED.find((rows) => withRows(rows).length <= MOST_CHARACTERS) ?? 0);
}

function linkTo(site: string, page: string, options: RawOptions, { from, to, tz }: RawOptions) {
  const { month: _, ...shown } = { ...options, from, to, tz } as RawOptions;
  if (page === "/" && !from && !to) shown.period = "all";
  const pairs = Object.entries(shown).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, String(one)]),
  );
  return `${site.replace(/\/$/, "")}${page}?${new URLSearchParams(pairs)}`;
}

/** A model would take the zeros under a misspelt filter for an answer. */
async function noteOnFilter(ask: Ask, { filter, data }: RawOptions) {
  if (!filter) return undefined;
  const { total } = await ask("spend", { filter, data });
  return total.responses + total.advisor_calls === 0 && total.cost_usd === "0"
    ? "Nothing logged has ever matched this filter. The tool filter_values lists the values."
    : undefined;
}

/** Resolves when the client has gone. `fixed` holds the options that the command was given for every question. */
export async function serveTools(ask: Ask, site: string, fixed: RawOptions) {
  const instructions = `What Claude's API and Claude Code cost this team. Money is in US dollars, and null means unknown. Tell the user of any gaps, and give them the link. Days are written like 2026-11-02. Dimensions: ${DIMENSION_NAMES.join(", ")}.`;
  const server = new Server(
    { name: "advisor-ledger", version: packageJson.version },
    { capabilities: { tools: {} }, instructions },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: [...TOOLS].map(([name, { report }]) => ({
      name,
      description: REPORTS[report].summary,
      inputSchema: inputSchemaOf(report),
      annotations: { readOnlyHint: true, openWorldHint: false },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    try {
      const found = TOOLS.get(params.name);
      if (!found) throw new LedgerError("not_found", "There is no such tool.");
      const given = { ...params.arguments, ...(fixed.data ? { data: fixed.data } : {}) };
      const options = { ...takenBy(REPORTS[found.report].options, { tz: machineZone() }), ...given };
      const answer: RawOptions = await ask(found.report, options);
      const shown = ["synthetic", "from", "to", "tz", "filter", ...found.fields].map((field) => [field, answer[field]]);
      const link = linkTo(site, found.page, given, { ...options, ...answer });
      const note = await noteOnFilter(ask, given);
      return { content: [{ type: "text", text: shortened({ link, note, ...Object.fromEntries(shown) }) }] };
    } catch (error) {
      return { isError: true, content: [{ type: "text", text: describeError(error).message }] };
    }
  });
  await server.connect(new StdioServerTransport());
  // A client may close its end before the last answer is out.
  await once(process, "beforeExit");
}
