import { expect, test } from "vitest";
import { totalOf } from "../support/ledger";
import { sandbox } from "../support/sandbox";
import { ADVISOR, costServed, EXECUTOR, standIn, totalServed } from "../support/stand-in";
import { runModule } from "./programs";

const aiSdk = (logged) => `import { anthropic } from "@ai-sdk/anthropic";
import { generateText, streamText } from "ai";
const tools = { advisor: anthropic.tools.advisor_20260301({ model: "${ADVISOR}" }) };
const call = { model: anthropic("${EXECUTOR}"), tools, prompt: "DO=overrun" };
console.log(JSON.stringify(${logged}));`;

const langChain = (logged) => `import { ChatAnthropic } from "@langchain/anthropic";
const tool = { type: "advisor_20260301", name: "advisor", model: "${ADVISOR}" };
const model = new ChatAnthropic({ model: "${EXECUTOR}", betas: ["advisor-tool-2026-03-01"], invocationKwargs: { tools: [tool] } });
async function streamed() {
  let whole;
  for await (const chunk of await model.stream("DO=overrun")) whole = whole?.concat(chunk) ?? chunk;
  return whole;
}
console.log(JSON.stringify(${logged}));`;

test.each([
  ["the AI SDK's result", "/v1", aiSdk("await generateText(call)")],
  ["the AI SDK's streamed steps", "/v1", aiSdk("await streamText(call).steps")],
  ["LangChain's message", "", langChain('await model.invoke("DO=overrun")')],
  ["LangChain's streamed message", "", langChain("await streamed()")],
])("%s, logged as JSON, costs what was served", async (_, path, program) => {
  const box = sandbox();
  const api = await standIn(box);
  const log = await runModule(box, program, { ANTHROPIC_BASE_URL: api.url + path });
  expect(await totalOf(log)).toMatchObject({ ...costServed(api.served), advisor_calls: 2 });
  expect(await totalOf(log, api.served)).toMatchObject(totalServed(api.served));
});
