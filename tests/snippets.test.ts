import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { STACKS } from "@/lib/ingest/connect/snippets";
import { connectThroughProxy, exportedBy, ledgerServer, runStep, startStep } from "./support/connecting";
import { advised, requestWith, transcriptLine } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";
import { binaryEvent, event } from "./support/telemetry";

const REQUEST = JSON.stringify(requestWith({}, { max_tokens: 100, messages: [] }));

test("from an empty folder, each stack's lines bring a response to a server that wants a token", async () => {
  const box = sandbox();
  const { connection, total } = await ledgerServer(box);
  const api = await box.mock(({ url }, _, id) =>
    url.pathname === "/v1/messages" ? { json: advised(id) } : { status: 404 },
  );

  // The path is what that client adds to its variable. `npm run test:clients` runs the clients themselves.
  const posting = (variable, path) => async (stack) => {
    const { env, stop } = await connectThroughProxy(sandbox(), stack, connection, api.url);
    await (await fetch(env[variable] + path, { method: "POST", body: REQUEST })).json();
    await stop();
  };
  const follow = {
    async typescript(stack) {
      const [empty, [install, { code }, run]] = [sandbox(), STACKS[stack].steps(connection)];
      await runStep(empty, install);
      empty.write("try.mjs", code);
      await runStep(empty, run, { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: "made-up" });
    },
    python: posting("ANTHROPIC_BASE_URL", "/v1/messages"),
    ai_sdk: posting("ANTHROPIC_BASE_URL", "/messages"),
    langchain: posting("ANTHROPIC_BASE_URL", "/v1/messages"),
    litellm: posting("ANTHROPIC_API_BASE", "/v1/messages"),
    async claude_code(stack) {
      box.write(".claude/projects/shop/s1.jsonl", [transcriptLine(advised("laptop"))]);
      const [install, start] = STACKS[stack].steps(connection);
      await runStep(box, install);
      const watch = startStep(box, start);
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
  expect((await total("?filter=team%3Dmy-team")).responses).toBe(5);
  expect((await total("?filter=conversation%3Dfirst-try")).responses).toBe(1);
});

test("a token stays one word in the shell, and a server that needs none gets no line for it", () => {
  const serverUrl = "http://[::1]:3000";
  const token = "it's $HOME; `id`";
  const tokenLineIn = (shell) => STACKS.typescript.steps({ serverUrl, token, shell })[2].code.split("\n")[0];
  expect(exportedBy([{ code: tokenLineIn("sh") }])).toEqual({ ADVISOR_LEDGER_TOKEN: token });
  expect(tokenLineIn("powershell")).toBe("$env:ADVISOR_LEDGER_TOKEN = 'it''s $HOME; `id`'");
  expect(JSON.stringify(Object.values(STACKS).map(({ steps }) => steps({ serverUrl })))).not.toMatch(/TOKEN|Bearer/);
});

test("every outgoing call asks the company's proxy, and none that NO_PROXY or loopback exempts", async () => {
  const [box, asked] = [sandbox(), new Set()];
  const company = createServer().on(
    "connect",
    ({ url }, socket) => asked.add(url) && socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"),
  );
  await once(company.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void company.close());
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${company.address().port}`,
    https_proxy: "",
    npm_config_https_proxy: "",
    NO_PROXY: "",
    no_proxy: "",
  };
  await box.run(["webhook", "set", "https://chat.invalid/hook"]);
  const proxy = box.start(
    ["proxy", "--port", "0", "--json", "--file", "log", "--upstream", "https://upstream.invalid"],
    env,
  );
  const [greeting] = await once(proxy.child.stdout, "data");
  const signIn = { ISSUER: "https://login.invalid", CLIENT_ID: "a", CLIENT_SECRET: "b", READERS: "@example.com" };
  const server = await sandbox().serve([], {
    ...env,
    ...Object.fromEntries(Object.entries(signIn).map(([name, value]) => [`ADVISOR_LEDGER_OIDC_${name}`, value])),
  });
  box.start(["import", box.write("a.jsonl", [advised("a")]), "--server", "https://send.invalid"], env);
  sandbox().start(["report"], { ...env, ADVISOR_LEDGER_CLICKHOUSE_URL: "https://store.invalid" });
  await Promise.all([
    fetch(`${JSON.parse(greeting).url}/v1/messages`, { method: "POST", body: "{}" }),
    fetch(`${server.url}/sign-in/start`),
    box.run(["webhook", "test"], env),
    box.run(["report", "--server", "https://read.invalid"], env),
    box.run(["report", "--server", "https://exempt.invalid"], { ...env, NO_PROXY: "exempt.invalid" }),
    box.run(["report", "--server", "https://127.0.0.1:1"], env),
  ]);
  box.start(["bill", "fetch", "--from", "2026-11-01", "--to", "2026-11-01"], {
    ...env,
    ANTHROPIC_ADMIN_KEY: "made-up",
    ANTHROPIC_BASE_URL: "https://bill.invalid",
  });
  await eventually(() => [...asked].sort()).toEqual(
    ["bill", "chat", "login", "read", "send", "store", "upstream"].map((name) => `${name}.invalid:443`),
  );
});
