import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { counts, message } from "../support/logs";
import { sandbox } from "../support/sandbox";
import { ADVISOR, EXECUTOR, standIn } from "../support/stand-in";
import { runClaudeCode, runModule } from "./programs";

const TURNS = 6;
const PROMPT = `LOOP=${TURNS}`;
const TOOL = JSON.stringify({ type: "advisor_20260301", name: "advisor", model: ADVISOR });
const ID = `{ "x-advisor-ledger-conversation": "c1" }`;

const withSdk = (work) => `import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
const { messages } = new Anthropic({ defaultHeaders: ${ID} }).beta;
const step = betaTool({ name: "step", description: "A step", inputSchema: { type: "object" }, run: () => "done" });
const request = { model: "${EXECUTOR}", max_tokens: 100, betas: ["advisor-tool-2026-03-01"], tools: [${TOOL}, step], messages: [{ role: "user", content: "${PROMPT}" }] };
${work}`;

const SDK = withSdk(`for (;;) {
  const { content, stop_reason } = await messages.stream(request).finalMessage();
  if (stop_reason !== "tool_use") break;
  request.messages.push({ role: "assistant", content }, { role: "user", content: [{ type: "tool_result", tool_use_id: content.at(-1).id }] });
}`);

const AI_SDK = `import { anthropic } from "@ai-sdk/anthropic";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
const step = tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => "done" });
const tools = { advisor: anthropic.tools.advisor_20260301({ model: "${ADVISOR}" }), step };
await generateText({ model: anthropic("${EXECUTOR}"), tools, prompt: "${PROMPT}", stopWhen: stepCountIs(20), headers: ${ID} });`;

const LANGCHAIN = `import { ChatAnthropic } from "@langchain/anthropic";
import { HumanMessage, ToolMessage } from "@langchain/core/messages";
const tools = [${TOOL}, { name: "step", input_schema: { type: "object" } }];
const model = new ChatAnthropic({ model: "${EXECUTOR}", betas: ["advisor-tool-2026-03-01"], invocationKwargs: { tools }, clientOptions: { defaultHeaders: ${ID} } });
for (const messages = [new HumanMessage("${PROMPT}")]; ; ) {
  const answer = await model.invoke(messages);
  if (answer.tool_calls.length === 0) break;
  messages.push(answer, new ToolMessage("done", answer.tool_calls[0].id));
}`;

const inNode =
  (source, path = "") =>
  (box, url) =>
    runModule(box, source, { ANTHROPIC_BASE_URL: url + path });

const ON_A_THREAD = "its tool runner on a server-held thread";

describe.each([
  ["the Anthropic SDK", inNode(SDK)],
  ["its tool runner", inNode(withSdk("await messages.toolRunner({ ...request, thread: false });"))],
  [ON_A_THREAD, inNode(withSdk("await messages.toolRunner(request);"))],
  ["the AI SDK", inNode(AI_SDK, "/v1")],
  ["LangChain", inNode(LANGCHAIN)],
  [
    "Claude Code",
    (box, url) => runClaudeCode(box, { ANTHROPIC_BASE_URL: url }, PROMPT, "--allowedTools", "Bash(echo)"),
  ],
])("%s, through the proxy", (client, run) => {
  /** Resolves to which requests had the advisor, what the client said if it failed, and how many were refused. */
  async function into(flags, budget = "") {
    const box = sandbox();
    const api = await standIn(box);
    if (budget)
      await box.run(["import", box.write("log", [{ timestamp: Date.now(), response: message("a", counts(500_000)) }])]);
    if (budget) await box.run(["budget", "set", "All", ...budget.split(" ")]);
    const proxy = box.start(["proxy", "--port", "0", "--upstream", api.url, "--json", ...flags.split(" ")]);
    const { url } = JSON.parse((await once(createInterface(proxy.child.stdout), "line"))[0]);
    const error = await run(box, url).then(
      () => "",
      ({ stdout, stderr }) => stdout + stderr,
    );
    proxy.child.kill("SIGTERM");
    const stopped = Number(/Stopped: (\d+)/.exec((await proxy.ended).stderr)?.[1] ?? 0);
    expect(api.refused).toEqual([]);
    return { offers: api.requests.map(({ hasAdvisor }) => Number(hasAdvisor)).join(""), error, stopped };
  }

  test("finishes after its calls, without the advisor where that can be withdrawn", async () => {
    const offers = client === ON_A_THREAD ? "111111" : "110000";
    expect(await into("--max-advisor-calls 2")).toEqual({ offers, error: "", stopped: 0 });
  });

  test("stops at its conversation's cost, after one request, and shows why", async () => {
    const error = expect.stringContaining("the limit for one is $0.10");
    expect(await into("--max-conversation-usd 0.1")).toEqual({ offers: "11", error, stopped: 1 });
  });

  test("stops at a budget, after one request, and shows why", async () => {
    const error = expect.stringContaining("has used its $1.10 a month");
    expect(await into("--enforce", "--monthly-usd 1.1 --on-limit stop")).toEqual({ offers: "11", error, stopped: 1 });
  });

  test("works without the advisor under a budget that has run out", async () => {
    expect(await into("--enforce", "--monthly-usd 1 --on-limit no-advisor")).toEqual({
      offers: "000000",
      error: "",
      stopped: 0,
    });
  });
});
