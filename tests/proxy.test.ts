import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { toFile } from "@/sdk/destinations";
import { startProxy } from "@/sdk/proxy/server";
import { Recorder } from "@/sdk/recorder";
import { ledgerWith } from "./support/ledger";
import { advised, requestWith, SECRET, sse, streamEvents } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";

const REQUEST = requestWith({ max_tokens: 1024 }, { max_tokens: 100, messages: [{ role: "user", content: SECRET }] });
const AS_STREAM = { "content-type": "text/event-stream" };
const playBack = (_, __, number) => ({ json: advised(number) });

function send(url, { path = "/v1/messages", body = JSON.stringify(REQUEST), ...options } = {}) {
  const outgoing = request(url, { method: "POST", path, agent: false, ...options }).end(body);
  return once(outgoing, "response").then(([response]) => response);
}

async function proxyTo(answer, { path = "", ...labels } = {}) {
  const box = sandbox();
  const api = await box.mock(answer);
  const file = box.write("log.jsonl", "");
  const drops = [];
  const recorder = new Recorder(toFile(file), { onDrop: (...drop) => drops.push(drop) });
  const proxy = await startProxy(
    { host: "127.0.0.1", port: 0, upstream: new URL(api.url + path), ...labels },
    recorder,
  );
  onTestFinished(() => proxy.stop(0));
  async function finish(graceMs = 60_000) {
    await proxy.stop(graceMs);
    await recorder.close();
    const log = readFileSync(file, "utf8");
    expect(log).not.toContain(SECRET);
    return ledgerWith(log);
  }
  return { url: proxy.url, api, drops, finish };
}

async function startCommand(box, upstream, ...args) {
  const proxy = box.start(["proxy", "--port", "0", "--upstream", upstream, "--json", ...args]);
  await eventually(() => proxy.output.stdout).toContain("\n");
  return { ...proxy, url: JSON.parse(proxy.output.stdout).url };
}

test("any path, status, header and byte passes as it came, once, less our own headers", async () => {
  const bytes = Buffer.from([0, 255, 128, 10]);
  const sent = ["Set-Cookie", "a=1", "X-Odd", "caf\xe9", "Set-Cookie", "b=2", "Content-Length", "4"];
  const { url, api, finish } = await proxyTo(
    (_, response) => {
      response.sendDate = false;
      response.writeHead(529, "Busy Now", sent).end(bytes);
    },
    { path: "/gateway/" },
  );
  const headers = { "x-api-key": "key", "X-Advisor-Ledger-Tags": "a=b", connection: "close, x-hop", "x-hop": "1" };
  const response = await send(url, { method: "PUT", path: "//other/a%2Fb?x=1&x=2", headers, body: "body" });
  expect([response.statusCode, response.statusMessage, await buffer(response)]).toEqual([529, "Busy Now", bytes]);
  expect(response.rawHeaders).toEqual([...sent, "Connection", "close"]);
  expect(api.requests.map((seen) => [seen.url.pathname + seen.url.search, seen.body, seen.headers])).toEqual([
    [
      "/gateway//other/a%2Fb?x=1&x=2",
      "body",
      { host: new URL(api.url).host, "x-api-key": "key", "content-length": "4", connection: "keep-alive" },
    ],
  ]);
  await buffer(await send(url));
  expect((await send(url, { method: "HEAD", path: "/api/hello", body: "" })).statusCode).toBe(529);
  expect((await send(url, { path: `${api.url}/v1/messages` })).statusCode).toBe(400);
  expect((await (await finish()).total()).responses).toBe(0);
});

/** A zstd frame of one stored block, since Node 20 cannot compress to zstd. */
function zstd(text) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
  head.writeUIntLE(Buffer.byteLength(text) * 8 + 1, 6, 3);
  return Buffer.concat([head, Buffer.from(text)]);
}

test.each([
  ["identity", Buffer.from],
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
  ["zstd", zstd],
])("bodies in %s pass unchanged and are recorded, streamed or not", async (encoding, pack) => {
  const bodies = [pack(JSON.stringify(advised(1))), pack(sse(streamEvents(advised(2))))];
  const headers = { "content-encoding": encoding };
  const { url, drops, finish } = await proxyTo((_, __, number) => ({
    headers: { ...headers, ...(number === 2 && AS_STREAM) },
    text: bodies[number - 1],
  }));
  for (const body of bodies)
    expect(await buffer(await send(url, { headers, body: pack(JSON.stringify(REQUEST)) }))).toEqual(body);
  const stored = await finish();
  expect(await stored.total()).toMatchObject({ cost_usd: "0.162", undated_responses: 0 });
  expect((await stored.ask("advice")).calls.map((call) => call.max_tokens)).toEqual([1024, 1024]);
  expect(drops).toEqual([]);
});

test("a response that cannot be read still reaches the client, and is reported once", async () => {
  const encodings = ["gzip", "zstd", "unheard-of", "identity"];
  const { url, drops, finish } = await proxyTo((_, __, number) => ({
    headers: { "content-encoding": encodings[number - 1] },
    text: SECRET,
  }));
  for (const _ of encodings) expect(String(await buffer(await send(url)))).toBe(SECRET);
  await finish();
  expect(drops.map(([count]) => count)).toEqual([1, 1, 1, 1]);
  expect(JSON.stringify(drops)).not.toContain(SECRET);
});

test("labels come from our headers, then Claude Code's, then the options", async () => {
  const { url, finish } = await proxyTo(playBack, { conversation: "usual", tags: { team: "search", env: "prod" } });
  const claudeCode = { "x-claude-code-session-id": "s1", "x-claude-code-agent-id": "a1" };
  const ours = { "x-advisor-ledger-conversation": "c1", "x-advisor-ledger-tags": "team=a%2Cb, who=x" };
  for (const headers of [{}, claudeCode, { ...claudeCode, ...ours }]) await buffer(await send(url, { headers }));
  const stored = await finish();
  for (const filter of [
    ["conversation=usual", "source=api", "tag:team=search"],
    ["conversation=s1", "source=claude_code", "agent=subagent"],
    ["conversation=c1", "tag:team=a,b", "tag:who=x", "tag:env=prod"],
  ])
    expect([filter, (await stored.total({ filter })).responses]).toEqual([filter, 1]);
});

test.each(["the client", "the upstream", "the proxy's stop"])(
  "a stream passes as it comes, and when %s cuts it, both ends see that and it counts as unfinished",
  async (cutter) => {
    let upstream = null;
    const { url, finish } = await proxyTo((_, response) => {
      upstream = response;
      response.writeHead(200, { ...AS_STREAM, "content-encoding": "gzip" }).flushHeaders();
    });
    const response = await send(url);
    const cuts = Promise.all([
      once(upstream, "close"),
      new Promise((resolve) => response.on("error", () => {}).on("close", resolve)),
    ]);
    upstream.write(gzipSync(sse(streamEvents(advised(1)).slice(0, 1)), { finishFlush: constants.Z_SYNC_FLUSH }));
    await once(response, "data");
    if (cutter === "the client") response.destroy();
    if (cutter === "the upstream") upstream.destroy();
    const stored = await finish(cutter === "the proxy's stop" ? 0 : 60_000);
    await cuts;
    expect(response.complete).toBe(false);
    expect(await stored.total()).toMatchObject({ responses: 1, unfinished_responses: 1 });
  },
);

test("a client that leaves before any answer is taken upstream, and an upstream that hangs up is a 502", async () => {
  const waiting = [];
  const { url, api, finish } = await proxyTo((_, response) => void waiting.push(response));
  const leave = new AbortController();
  const left = send(url, { signal: leave.signal }).catch(() => {});
  await eventually(() => waiting.length).toBe(1);
  leave.abort();
  await Promise.all([left, once(waiting[0], "close")]);
  const failing = new Anthropic({ apiKey: "test", baseURL: url, maxRetries: 0 }).messages
    .create(REQUEST)
    .catch((error) => error);
  await eventually(() => waiting.length).toBe(2);
  waiting[1].destroy();
  expect(await failing).toMatchObject({ status: 502, message: expect.stringContaining("could not reach") });
  await finish();
  expect(api.requests.length).toBe(2);
});

test("it records to the local store, answers while that is locked, and finishes open requests at SIGTERM", async () => {
  const box = sandbox();
  await box.json("report");
  const holder = new Database(join(box.data, "ledger.db"));
  holder.exec("BEGIN IMMEDIATE");
  let answerLast = null;
  const api = await box.mock((_, __, number) =>
    number < 502
      ? playBack(_, __, number)
      : new Promise((resolve) => {
          answerLast = resolve;
        }),
  );
  const proxy = await startCommand(box, api.url, "--tag", "team=search", "--sender", "edge");
  // The 500th response fills a batch, whose write then waits for the lock.
  for (let call = 0; call < 501; call++) await buffer(await send(proxy.url));
  const last = send(proxy.url).then(buffer);
  await eventually(() => api.requests.length).toBe(502);
  holder.close();
  proxy.child.kill("SIGTERM");
  await eventually(() => send(proxy.url, { path: "*" }).catch(({ code }) => code)).toBe("ECONNREFUSED");
  answerLast({ json: advised("last") });
  expect(JSON.parse(await last)).toEqual(advised("last"));
  expect(await proxy.ended).toMatchObject({ status: 0, stderr: expect.stringContaining("recorded: 502. Dropped: 0.") });
  expect((await box.json("report", "--filter", "tag:team=search")).total.cost_usd).toBe("40.662");
});

test("a ledger that refuses fails no request, and the proxy keeps what it could not send", async () => {
  const box = sandbox();
  const ledger = await box.mock(() => ({ status: 401, json: { error: { message: "Revoked." } } }));
  const proxy = await startCommand(box, (await box.mock(playBack)).url, "--server", ledger.url);
  const headers = { "x-api-key": SECRET, authorization: `Bearer ${SECRET}` };
  expect(JSON.parse(await buffer(await send(proxy.url, { headers })))).toEqual(advised(1));
  proxy.child.kill("SIGTERM");
  const { status, stderr } = await proxy.ended;
  expect([status, stderr]).toEqual([0, expect.stringContaining("Revoked.")]);
  expect(stderr).toContain("Dropped: 0.");
  expect(JSON.stringify(ledger.requests)).not.toContain(SECRET);
});

test.each([
  [["--server", "localhost:3000"], 2, "not a URL"],
  [["--server", "http://127.0.0.1:1", "--file", "log"], 2, "either"],
  [["--tag", "team"], 2, "KEY=VALUE"],
  [["--file", "missing/log"], 1, "ENOENT"],
])("it does not start with %j", async (args, status, reason) => {
  const box = sandbox();
  const ended = await box.run(["proxy", "--port", "0", "--upstream", (await box.mock(playBack)).url, ...args]);
  expect(ended).toMatchObject({ status, stderr: expect.stringContaining(reason) });
});
