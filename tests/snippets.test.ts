import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { STACKS } from "@/lib/ingest/connect/snippets";
import { connectThroughProxy, exportedBy, ledgerServer, startStep } from "./support/connecting";
import { advised, requestWith, transcriptLine } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";
import { binaryEvent, event } from "./support/telemetry";

const REQUEST = JSON.stringify(requestWith({}, { max_tokens: 100, messages: [] }));

test("each stack's lines bring a response to a server that wants a token", async () => {
  const box = sandbox();
  const { connection, total } = await ledgerServer(box);
  const api = await box.mock(({ url }, _, id) =>
    url.pathname === "/v1/messages" ? { json: advised(id) } : { status: 404 },
  );

  // The path is what that client adds to its variable. `npm run test:clients` runs the clients themselves.
  const posting = (variable, path) => async (stack) => {
    const { env, stop } = await connectThroughProxy(box, stack, connection, api.url);
    await (await fetch(env[variable] + path, { method: "POST", body: REQUEST })).json();
    expect(await stop()).toBe(0);
  };
  const follow = {
    async typescript(stack) {
      const [{ code }, ...rest] = STACKS[stack].steps(connection);
      const env = { ...exportedBy(rest), ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: "made-up" };
      const program = `${code}\nawait client.beta.messages.create(${REQUEST});`;
      await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { env });
    },
    python: posting("ANTHROPIC_BASE_URL", "/v1/messages"),
    ai_sdk: posting("ANTHROPIC_BASE_URL", "/messages"),
    langchain: posting("ANTHROPIC_BASE_URL", "/v1/messages"),
    litellm: posting("ANTHROPIC_API_BASE", "/v1/messages"),
    async claude_code(stack) {
      box.write(".claude/projects/shop/s1.jsonl", [transcriptLine(advised("laptop"))]);
      const watch = startStep(box, STACKS[stack].steps(connection)[0]);
      await eventually(() => total("?filter=source%3Dclaude_code")).toMatchObject({ responses: 1 });
      await watch.stop();
    },
    async claude_code_fleet(stack) {
      const { env } = JSON.parse(STACKS[stack].steps(connection)[0].code);
      const body = event("api_response_body", { request_id: "req_fleet", body: advised("fleet") });
      await fetch(env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, {
        method: "POST",
        headers: [env.OTEL_EXPORTER_OTLP_LOGS_HEADERS.split("="), ["content-type", "application/x-protobuf"]],
        body: binaryEvent(body),
      });
    },
  };
  for (const [index, stack] of Object.keys(STACKS).entries()) {
    await follow[stack](stack);
    expect([stack, (await total()).advisor_calls]).toEqual([stack, index + 1]);
  }
  expect((await total()).cost_usd).toBe("0.567");
});

test("a token stays one word in the shell, and a server that needs none gets no line for it", () => {
  const serverUrl = "http://[::1]:3000";
  const token = "it's $HOME; `id`";
  expect(exportedBy(STACKS.typescript.steps({ serverUrl, token }).slice(1))).toEqual({ ADVISOR_LEDGER_TOKEN: token });
  expect(JSON.stringify(Object.values(STACKS).map(({ steps }) => steps({ serverUrl })))).not.toMatch(/TOKEN|Bearer/);
});
