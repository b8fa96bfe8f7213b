import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { betaRefusalFallbackMiddleware } from "@anthropic-ai/sdk/lib/middleware";
import { expect, test, vi } from "vitest";
import { advisorLedger } from "@/sdk";
import { vertexRegionOf } from "@/sdk/endpoint";
import { ledgerWith } from "./support/ledger";
import { advised, counts, jsonLines, message, requestWith, SECRET, sse, streamEvents, times } from "./support/logs";
import { sandbox } from "./support/sandbox";

const REQUEST = requestWith({ max_tokens: 1024 }, { max_tokens: 100, messages: [{ role: "user", content: SECRET }] });

const replyTo = ({ body }, response) =>
  JSON.parse(body).stream
    ? { headers: { "content-type": "text/event-stream" }, text: sse(streamEvents(response)) }
    : { json: response };

async function logging(answer, { options = {}, chain = (ledger) => [ledger], path = "" } = {}) {
  const box = sandbox();
  const file = join(box.folder, "log.jsonl");
  const ledger = advisorLedger({ file, ...options });
  const api = await box.mock(answer);
  const settings = { apiKey: "test", maxRetries: 0, logLevel: "off" };
  const client = new Anthropic({ ...settings, baseURL: api.url + path, middleware: chain(ledger) });
  async function finish() {
    expect(await ledger.close()).toMatchObject({ dropped: 0 });
    const log = readFileSync(file, "utf8");
    expect(log).not.toContain(SECRET);
    return {
      records: log
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
      stored: await ledgerWith(log),
    };
  }
  return { ledger, client, api, finish };
}

const LOOK_UP = { name: "look_up", input_schema: { type: "object" }, run: () => SECRET, parse: (input) => input };
const RUNNER_REQUEST = { ...REQUEST, tools: [...REQUEST.tools, LOOK_UP] };

function threeTurns(seen, _, turn) {
  const response = advised(turn, { stop_reason: turn < 3 ? "tool_use" : "end_turn" });
  if (turn < 3) response.content.push({ type: "tool_use", id: `toolu_${turn}`, name: "look_up", input: {} });
  return replyTo(seen, response);
}

test.each([
  ["awaited", false, (runner) => runner],
  ["run until done", false, (runner) => runner.runUntilDone()],
  [
    "iterated as streams",
    true,
    async (runner) => {
      for await (const stream of runner) await stream.finalMessage();
    },
  ],
])("a tool runner keeps its labels when it is %s outside their scope", async (_, stream, consume) => {
  const { ledger, client, finish } = await logging(threeTurns, { options: { tags: { team: "search" } } });
  const runner = ledger.with({ conversationId: "c1", tags: { env: "prod" } }, () =>
    client.beta.messages.toolRunner({ ...RUNNER_REQUEST, stream }),
  );
  await consume(runner);
  await client.beta.messages.create(REQUEST);
  expect((await finish()).records.map(({ conversation, tags }) => [conversation, tags])).toEqual([
    ...times(3, () => ["c1", { team: "search", env: "prod" }]),
    [undefined, { team: "search" }],
  ]);
});

test("a tool runner's server-held thread is one conversation, under the advisor settings of its first request", async () => {
  const { ledger, client, api, finish } = await logging(threeTurns);
  await ledger.with({ tags: { env: "prod" } }, () => client.beta.messages.toolRunner(RUNNER_REQUEST));
  const last = JSON.parse(api.requests[2].body);
  expect([last.thread.previous_message_id, last.tools]).toEqual(["msg_2", undefined]);
  const { stored } = await finish();
  expect((await stored.ask("spend", { by: "conversation", filter: "tag:env=prod" })).rows).toMatchObject([
    { cost_usd: "0.243" },
  ]);
  expect((await stored.ask("advice")).calls.map((call) => call.max_tokens)).toEqual([1024, 1024, 1024]);
});

// The declined attempt costs $0.525 and the one that answers $0.03.
const DECLINED = message("declined", counts(100_000, 1000), {
  model: "claude-opus-5",
  stop_reason: "refusal",
  stop_details: { type: "refusal", category: "cyber", fallback_credit_token: "credit" },
});
const ANSWERED = message("answered", counts(10_000, 1000));
const fallback = () => betaRefusalFallbackMiddleware([{ model: "claude-sonnet-5" }], { onError() {} });
const ORDERS = { before: (ledger) => [ledger, fallback()], after: (ledger) => [fallback(), ledger] };

test.each([
  ["before", false],
  ["before", true],
  ["after", false],
  ["after", true],
])("listed %s the refusal fallback, it records both attempts (streamed: %s)", async (order, stream) => {
  const { client, finish } = await logging(
    (seen, _, number) => {
      const response = number === 1 ? DECLINED : ANSWERED;
      if (!stream) return { json: response };
      const events = streamEvents(response);
      events.at(-2).delta.stop_details = response.stop_details;
      return { ...replyTo(seen, response), text: sse(events) };
    },
    { chain: ORDERS[order] },
  );
  const request = { ...REQUEST, model: "claude-opus-5" };
  await (stream ? client.beta.messages.stream(request).finalMessage() : client.beta.messages.create(request));
  expect(await (await finish()).stored.total()).toMatchObject({ cost_usd: "0.555", unmetered_calls: 0 });
});

test("a declined attempt is recorded though its fallback fails", async () => {
  const answer = (_, __, number) => (number === 1 ? { json: DECLINED } : { status: 529 });
  const { client, finish } = await logging(answer, { chain: ORDERS.before });
  await expect(client.beta.messages.create(REQUEST)).rejects.toMatchObject({ status: 529 });
  expect((await (await finish()).stored.total()).cost_usd).toBe("0.525");
});

test("a fallback whose first attempt it could not see is marked, with one warning that names the order", async () => {
  const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const unshared = (request, next, context) =>
    fallback()(request, next, { ...context, parse: (response) => response.clone().json() });
  const { client, finish } = await logging(
    (_, __, number) => ({ json: { ...(number % 2 ? DECLINED : ANSWERED), id: `msg_${number}` } }),
    { chain: (ledger) => [ledger, unshared] },
  );
  for (let call = 0; call < 2; call++) await client.beta.messages.create(REQUEST);
  expect((await finish()).records.map((record) => record.unseen_attempts)).toEqual([true, true]);
  expect(warnings.mock.calls).toEqual([[expect.stringContaining("[fallback, ledger]")]]);
  warnings.mockRestore();
});

test("a batch's results are recorded at batch rates, once, however small the queue", async () => {
  const results = [
    ...times(600, (id) => ({ custom_id: `r${id}`, result: { type: "succeeded", message: advised(id) } })),
    { custom_id: "late", result: { type: "expired" } },
  ];
  const { ledger, client, finish } = await logging(
    ({ url, headers }) =>
      url.pathname.endsWith("/results")
        ? { headers: { "content-type": "application/binary" }, text: jsonLines(results).trimEnd() }
        : { json: { id: "b", results_url: `http://${headers.host}/v1/messages/batches/b/results` } },
    { options: { maxQueue: 10 } },
  );
  for (const { batches } of [client.messages, client.beta.messages]) {
    const seen = [];
    for await (const result of await ledger.with({ tags: { job: "night" } }, () => batches.results("b")))
      seen.push(result);
    expect(seen).toEqual(results);
  }
  const { stored } = await finish();
  expect(await stored.total({ filter: "tag:job=night" })).toMatchObject({ responses: 600, cost_usd: "24.3" });
});

test.each([
  ["claude-sonnet-5", "/v1/projects/p/locations/europe-west1/publishers/anthropic", "regional"],
  ["claude-sonnet-5", "/v1/projects/p/locations/global/publishers/anthropic", undefined],
  ["eu.anthropic.claude-sonnet-5-v1:0", "", "regional"],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-5-v1:0", "", "regional"],
  ["us-gov.anthropic.claude-sonnet-5-v1:0", "", "government"],
  ["global.anthropic.claude-sonnet-5-v1:0", "", undefined],
])("a request for %s at '%s' has the region %s", async (model, path, region) => {
  const { client, finish } = await logging((seen, _, number) => replyTo(seen, message(number)), { path });
  await client.messages.create({ ...REQUEST, model });
  await client.messages.stream({ ...REQUEST, model }).finalMessage();
  expect((await finish()).records.map((record) => record.region)).toEqual([region, region]);
});

test("Vertex's host names tell a regional endpoint from the global one", () => {
  const hosts = ["europe-west1-aiplatform", "aiplatform.eu.rep", "aiplatform"];
  const regions = hosts.map((host) => vertexRegionOf([`https://${host}.googleapis.com/v1/v1/messages`]));
  expect(regions).toEqual(["regional", "regional", undefined]);
});

test("a label past a limit costs only itself", async () => {
  const drops = [];
  const { ledger, client, finish } = await logging((_, __, number) => ({ json: message(number) }), {
    options: { tags: { team: "search" }, onDrop: (count) => drops.push(count) },
  });
  const call = (labels) => ledger.with(labels, () => client.messages.create(REQUEST));
  await call({ conversationId: "c1", tags: { note: "x".repeat(300), env: "prod" } });
  await call({ conversationId: "x".repeat(300), tags: Object.fromEntries(times(32, (key) => [`k${key}`, "v"])) });
  const [first, second] = (await finish()).records;
  expect([first.conversation, first.tags]).toEqual(["c1", { team: "search", env: "prod" }]);
  expect([second.conversation, second.tags.team, Object.keys(second.tags).length]).toEqual([undefined, "search", 32]);
  expect(drops).toEqual([0, 0, 0]);
});

test.each(["localhost:3000", "127.0.0.1:3000", "ftp://localhost", "http://me:secret@localhost"])(
  "the address %s is an error at once",
  (url) => expect(() => advisorLedger({ url })).toThrow("such as http://localhost:3000"),
);

test("the documented Python recipe logs a line, with arguments that are omitted too", async () => {
  const box = sandbox();
  const recipe = /```python\n(.*?)```/s.exec(readFileSync("docs/formats.md", "utf8"))[1];
  const script = `${recipe}
import sys
class Omit:
    def __bool__(self): return False
class Response(dict):
    def to_dict(self, mode): return self
request, first, second = json.load(sys.stdin)
log_response(request, Response(first), "c1", team="search")
log_response({**request, "tools": Omit(), "output_config": Omit(), "thread": Omit()}, Response(second), "c1")`;
  const input = JSON.stringify([REQUEST, advised(1), message(2)]);
  execFileSync("python3", ["-c", script], { cwd: box.folder, input });
  const log = readFileSync(join(box.folder, "advisor.jsonl"), "utf8");
  expect(log).not.toContain(SECRET);
  const stored = await ledgerWith(log);
  expect(await stored.total({ filter: "conversation=c1" })).toMatchObject({ responses: 2, cost_usd: "0.084" });
  expect((await stored.ask("advice")).calls).toMatchObject([{ max_tokens: 1024 }]);
});
