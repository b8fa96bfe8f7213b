import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { totalOf } from "../support/ledger";
import { sandbox } from "../support/sandbox";
import { EXECUTOR, standIn } from "../support/stand-in";
import { runModule } from "./programs";

const vertex = (
  region,
) => `new (await import("@anthropic-ai/vertex-sdk")).AnthropicVertex({ ...options, region: "${region}",
  projectId: "made-up", accessToken: "made-up", authClient: { getRequestHeaders: () => new Headers() } })`;
const BEDROCK = `new (await import("@anthropic-ai/bedrock-sdk")).AnthropicBedrock({ ...options, apiKey: "made-up" })`;

// At list price the stand-in's first answer costs $0.0019.
test.each([
  ["Vertex in europe-west1", EXECUTOR, "0.00209", vertex("europe-west1")],
  ["global Vertex", EXECUTOR, "0.0019", vertex("global")],
  ["Bedrock", `eu.anthropic.${EXECUTOR}`, "0.00209", BEDROCK],
  ["Bedrock", `us-gov.anthropic.${EXECUTOR}`, "0.00228", BEDROCK],
  ["Bedrock", `global.anthropic.${EXECUTOR}`, "0.0019", BEDROCK],
])("through the middleware, %s with %s costs %s", async (_, model, cost, client) => {
  const box = sandbox();
  const env = {
    API: (await standIn(box)).url,
    LOG: join(box.folder, "log.jsonl"),
    MIDDLEWARE: resolve("dist/middleware/index.js"),
  };
  const program = `const { advisorLedger } = await import(process.env.MIDDLEWARE);
    const options = { baseURL: process.env.API, middleware: [advisorLedger({ file: process.env.LOG })] };
    await ${client}.messages.create({ model: "${model}", max_tokens: 100, messages: [{ role: "user", content: "Hello" }] });`;
  await runModule(box, program, env);
  expect((await totalOf(readFileSync(env.LOG))).cost_usd).toBe(cost);
});
