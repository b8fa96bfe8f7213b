import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { STACKS } from "@/lib/ingest/connect/snippets";
import { exportedBy, ledgerServer } from "../support/connecting";
import { SECRET } from "../support/logs";
import { sandbox } from "../support/sandbox";
import { ADVISOR, costServed, EXECUTOR, standIn, totalServed } from "../support/stand-in";
import { runClaudeCode, runModule } from "./programs";

test("Claude Code, with the fleet's settings, costs what was served, and its transcripts only split that", async () => {
  const box = sandbox();
  const [api, { connection, total }] = await Promise.all([standIn(box), ledgerServer(box)]);
  // Managed settings have the form of a user's, and lie in a folder of the system that a test must leave alone.
  box.write(".claude/settings.json", STACKS.claude_code_fleet.steps(connection)[0].code);
  const run = (...args) => runClaudeCode(box, { ANTHROPIC_BASE_URL: api.url }, ...args, "--output-format", "json");
  const first = await run(`${SECRET} DO=delegate`);
  const second = await run("DO=overrun", "--resume", JSON.parse(first).session_id);

  const served = totalServed(api.served);
  const { cost_usd, responses } = served;
  expect(served).toMatchObject({ advisor_calls: 3, truncated_calls: 1 });
  expect(await total()).toMatchObject({ cost_usd, responses, advisor_usd: null });
  expect(await total("?filter=agent%3Dsubagent")).toMatchObject({ responses: 1 });
  for (const [index, output] of [first, second].entries()) {
    expect((await box.run(["import", box.write(`${index}.json`, output)])).status).toBe(0);
    expect(await total()).toMatchObject({ cost_usd, responses });
  }
  expect((await box.run(["import", ".claude/projects"])).status).toBe(0);
  expect(await total()).toMatchObject({ ...served, reported_usd: "0" });
});

const MCP_SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } },
    "tools/list": { tools: [{ name: "lookup", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "found" }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
});`;

test("Claude Code, with the fleet's settings, names an MCP server's tool and times its requests", async () => {
  const box = sandbox();
  const [api, { connection }] = await Promise.all([standIn(box), ledgerServer(box)]);
  box.write(".claude/settings.json", STACKS.claude_code_fleet.steps(connection)[0].code);
  const servers = { mcpServers: { tickets: { command: process.execPath, args: ["-e", MCP_SERVER] } } };
  const tool = "mcp__tickets__lookup";
  const flags = ["--mcp-config", JSON.stringify(servers), "--allowedTools", tool];
  await runClaudeCode(box, { ANTHROPIC_BASE_URL: api.url }, `DO=${tool}`, ...flags);
  const ask = async (...args) => JSON.parse((await box.run([...args, "--json"])).stdout);
  const [{ conversation }] = (await ask("conversations")).conversations;
  const { timeline } = await ask("conversation", conversation);
  expect(timeline[0]).toMatchObject({ tools: [tool], duration_ms: expect.any(Number) });
});

const tracedCalls = (exporter, providerMetadata) => `import { anthropic } from "@ai-sdk/anthropic";
import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-${exporter}";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, registerTelemetry, streamText } from "ai";
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();
registerTelemetry(new OpenTelemetry({ providerMetadata: ${providerMetadata} }));
const tools = { advisor: anthropic.tools.advisor_20260301({ model: "${ADVISOR}" }) };
const call = { model: anthropic("${EXECUTOR}"), tools, prompt: "DO=overrun" };
await generateText(call);
await streamText(call).consumeStream();
await provider.forceFlush();`;

/** Runs the AI SDK under the documented variables. A flush fails where the exporter is not content with the answer. */
async function exportSpans(exporter, providerMetadata, more = {}) {
  const box = sandbox();
  const [api, { connection, total }] = await Promise.all([standIn(box), ledgerServer(box)]);
  const lines = /```sh\n(export OTEL.*?)```/s.exec(readFileSync("docs/logging.md", "utf8"))[1];
  const code = `ADVISOR_LEDGER_TOKEN=${connection.token}\n${lines.replace("http://127.0.0.1:3000", connection.serverUrl)}`;
  const env = { ...exportedBy([{ code }]), ANTHROPIC_BASE_URL: `${api.url}/v1`, ...more };
  await runModule(box, tracedCalls(exporter, providerMetadata), env);
  return { served: api.served, total: await total() };
}

test.each([
  ["http", "none"],
  ["proto", "gzip"],
])(
  "the AI SDK's spans, by the %s exporter with compression %s, cost what was served",
  async (exporter, compression) => {
    const { served, total } = await exportSpans(exporter, true, { OTEL_EXPORTER_OTLP_COMPRESSION: compression });
    expect(total).toMatchObject({ ...costServed(served), advisor_calls: 4, executor_only_responses: 0 });
  },
);

test("the AI SDK's default spans cost what the executor did, and show the advice as unmetered", async () => {
  const { served, total } = await exportSpans("proto", false);
  const withoutAdvisor = served.map(({ content, usage }) => ({
    content,
    usage: { iterations: usage.iterations.filter(({ type }) => type === "message") },
  }));
  expect(total).toMatchObject({ ...costServed(withoutAdvisor), unmetered_calls: 4, executor_only_responses: 2 });
});
