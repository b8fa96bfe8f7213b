import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { connectThroughProxy, ledgerServer } from "../support/connecting";
import { totalOf } from "../support/ledger";
import { sandbox } from "../support/sandbox";
import { ADVISOR, EXECUTOR, standIn, totalServed } from "../support/stand-in";
import { tokenForOneOfTwoTeams } from "../support/tokens";
import { runClaudeCode, runClient, runModule } from "./programs";

/** A Python that has the packages anthropic and litellm. */
const PYTHON = process.env.CLIENTS_PYTHON;

const TOOL = JSON.stringify({ type: "advisor_20260301", name: "advisor", model: ADVISOR, max_tokens: 1024 });
const REQUEST = `{"model": "${EXECUTOR}", "max_tokens": 100, "betas": ["advisor-tool-2026-03-01"], "tools": [${TOOL}], "messages": [{"role": "user", "content": "DO=overrun"}]}`;

const inNode = (source) => (box, env) => runModule(box, source, env);
const inPython = (source) => (box, env) => runClient(box, PYTHON, ["-c", source], env);

// Each program asks with and without streaming, and gets four advisor calls.
const ANTHROPIC_SDK = `import Anthropic from "@anthropic-ai/sdk";
const { messages } = new Anthropic().beta;
await messages.create(${REQUEST});
await messages.stream(${REQUEST}).finalMessage();`;

const AI_SDK = `import { anthropic } from "@ai-sdk/anthropic";
import { generateText, streamText } from "ai";
const tools = { advisor: anthropic.tools.advisor_20260301({ model: "${ADVISOR}" }) };
const call = { model: anthropic("${EXECUTOR}"), tools, prompt: "DO=overrun" };
await generateText(call);
await streamText(call).text;`;

const LANGCHAIN = `import { ChatAnthropic } from "@langchain/anthropic";
const model = new ChatAnthropic({ model: "${EXECUTOR}", betas: ["advisor-tool-2026-03-01"], invocationKwargs: { tools: [${TOOL}] } });
await model.invoke("DO=overrun");
for await (const _ of await model.stream("DO=overrun"));`;

const PYTHON_SDK = `import anthropic
messages = anthropic.Anthropic().beta.messages
messages.create(**${REQUEST})
with messages.stream(**${REQUEST}) as stream: stream.get_final_message()`;

const LITELLM = `import litellm
request = {**${REQUEST}, "model": "anthropic/${EXECUTOR}"}
request["extra_headers"] = {"anthropic-beta": request.pop("betas")[0]}
import asyncio
async def main():
    for _ in range(2): await litellm.anthropic.messages.acreate(**request)
asyncio.run(main())
list(litellm.completion(**{**request, "tools": None}, stream=True))`;

/** LiteLLM drops a beta header that its list lacks, and the list that comes with 1.82 is older than the advisor. */
async function inLiteLlm(box, env) {
  const list = await box.mock(() => ({
    json: { anthropic: { "advisor-tool-2026-03-01": "advisor-tool-2026-03-01" } },
  }));
  const settings = { LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "False", LITELLM_ANTHROPIC_BETA_HEADERS_URL: list.url };
  return inPython(LITELLM)(box, { ...env, ...settings });
}

async function throughProxy(stack, run) {
  const box = sandbox();
  const [api, { connection, total }] = await Promise.all([standIn(box), ledgerServer(box)]);
  const proxy = await connectThroughProxy(box, stack, connection, api.url);
  await run(box, proxy.env, proxy.labelling);
  await proxy.stop();
  const served = totalServed(api.served);
  expect(await total()).toMatchObject({ ...served, unfinished_responses: 0, unmetered_calls: 0 });
  return { box, served, total };
}

const expectServedTotals = async (_, stack, run) =>
  expect((await throughProxy(stack, run)).served).toMatchObject({ advisor_calls: 4, truncated_calls: 2 });

test.each([
  ["the Anthropic SDK", "python", inNode(ANTHROPIC_SDK)],
  ["the AI SDK", "ai_sdk", inNode(AI_SDK)],
  ["LangChain", "langchain", inNode(LANGCHAIN)],
])("%s, through the proxy, costs what was served", expectServedTotals);

test.runIf(PYTHON).each([
  ["the Python SDK", "python", inPython(PYTHON_SDK)],
  ["LiteLLM", "litellm", inLiteLlm],
])("%s, through the proxy, costs what was served", expectServedTotals);

test.each([
  ["ai_sdk", `${AI_SDK.split("await")[0]}const options = call;`],
  ["langchain", `${LANGCHAIN.split("await")[0]}const messages = "DO=overrun";`],
])("Connect's line for %s names the conversation", async (stack, opening) => {
  const { total } = await throughProxy(stack, (box, env, line) =>
    runModule(box, `${opening} const conversationId = "c7"; ${line}`, env),
  );
  expect((await total("?filter=conversation%3Dc7")).responses).toBe(1);
});

test.runIf(PYTHON)("Connect's line for litellm names the conversation", async () => {
  const call = `model="anthropic/${EXECUTOR}", messages=[{"role": "user", "content": "Hello"}]`;
  const { total } = await throughProxy("litellm", (box, env, line) =>
    inPython(`import litellm\nconversation_id = "c7"\n${line.replace("...", call)}`)(box, env),
  );
  expect((await total("?filter=conversation%3Dc7")).responses).toBe(1);
});

test("Claude Code asks the ledger through MCP, under its token's limit", async () => {
  const box = sandbox();
  const api = await standIn(box);
  const token = await tokenForOneOfTwoTeams(box);
  const args = [resolve("bin/advisor-ledger.js"), "mcp", "--server", (await box.serve()).url];
  const config = { mcpServers: { ledger: { command: process.execPath, args, env: { ADVISOR_LEDGER_TOKEN: token } } } };
  await runClaudeCode(
    box,
    { ANTHROPIC_BASE_URL: api.url },
    "DO=mcp__ledger__spend",
    "mcp__ledger",
    "--mcp-config",
    JSON.stringify(config),
  );
  const result = JSON.stringify(
    api.requests.at(-1).request.messages.findLast((one) => JSON.stringify(one).includes("tool_result")),
  );
  expect(result).toMatch(/explore\?.*search.*0\.081/);
  expect(result).not.toContain("ads");
});

test("Claude Code, through the proxy, costs what was served, and its transcripts add nothing", async () => {
  let session = "";
  const { box, served, total } = await throughProxy("python", async (box, env) => {
    session = JSON.parse(await runClaudeCode(box, env, "DO=delegate", "--output-format", "json")).session_id;
    await runClaudeCode(box, env, "DO=overrun", "--resume", session);
  });
  expect(served).toMatchObject({ advisor_calls: 3, truncated_calls: 1 });
  expect(await total(`?filter=conversation%3D${session}&filter=source%3Dclaude_code`)).toMatchObject(served);
  expect(await total("?filter=agent%3Dsubagent")).toMatchObject({ responses: 1, advisor_calls: 1 });
  expect((await box.run(["import", ".claude/projects"])).status).toBe(0);
  expect(await total()).toMatchObject(served);
});

test.runIf(PYTHON)("the documented Python recipe logs the Python SDK's responses", async () => {
  const box = sandbox();
  const api = await standIn(box);
  const program = `${/```python\n(.*?)```/s.exec(readFileSync("docs/formats.md", "utf8"))[1]}
import anthropic
for request in (${REQUEST}, {**${REQUEST}, "tools": anthropic.omit, "output_config": anthropic.omit}):
    log_response(request, anthropic.Anthropic().beta.messages.create(**request), "c1")`;
  await inPython(program)(box, { ANTHROPIC_BASE_URL: api.url });
  expect(await totalOf(readFileSync(join(box.folder, "advisor.jsonl")))).toMatchObject(totalServed(api.served));
});
