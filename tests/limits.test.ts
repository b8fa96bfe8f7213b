import { once } from "node:events";
import { createInterface } from "node:readline";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { answerHeadroom, headroomOptions } from "@/lib/admin/budgets/headroom";
import { advisorLedger } from "@/sdk/index";
import { openTestLedger } from "./support/ledger";
import { callBlock, counts, message, resultBlock, times } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { ADVISOR, EXECUTOR, faultIn, standIn } from "./support/stand-in";
import { storedText } from "./support/stored";
import { tokensIn } from "./support/tokens";

const BETAS = ["advisor-tool-2026-03-01"];
const [TOOL, STEP] = [
  { type: "advisor_20260301", name: "advisor", model: ADVISOR },
  { name: "step", input_schema: { type: "object" } },
];
const THINKING = { type: "thinking", thinking: "", signature: "made-with-the-advisor" };
const user = (content = "DO=consult") => ({ role: "user", content });
const requestOf = (more = {}) => ({
  model: EXECUTOR,
  max_tokens: 100,
  tools: [TOOL, STEP],
  messages: [user()],
  ...more,
});
const after = (...content) => [user(), { role: "assistant", content }, user()];
const consulted = (...more) => after(...more, callBlock("a"), resultBlock("a"));
const ADDITION = {
  role: "system",
  content: [{ type: "tool_addition", tool: { type: "tool_reference", name: "advisor" } }],
};

test.each([
  ["beta header", { tools: [STEP], messages: consulted() }, ""],
  ["pending", { tools: [STEP], messages: after(callBlock("a")) }],
  ["stale", { tools: [STEP], messages: consulted(THINKING) }],
  ["thread's tools", { tools: [STEP], thread: { type: "continue", previous_message_id: "msg_1" } }],
  ["tool_addition", { tools: [STEP], messages: [user(), ADDITION] }],
  [
    "takes no block_binding",
    { thinking: { type: "disabled", block_binding: {} } },
    `${BETAS},thinking-binding-controls-2026-08-01`,
  ],
])("the stand-in refuses a request over: %s", (fault, request, betas = BETAS.join()) => {
  expect(faultIn(requestOf(request), betas, new Map([["msg_1", { tools: [TOOL, STEP] }]]))).toContain(fault);
});

/** The stand-in, and a ledger in this process that can be taken down or made to hang. */
async function setUp() {
  const [box, ledger] = [sandbox(), await openTestLedger()];
  const server = { mode: "up", questions: [] };
  const { url } = await box.mock(async ({ url, headers, body }) => {
    if (server.mode !== "up") return server.mode === "down" ? { status: 503 } : undefined;
    if (url.pathname.endsWith("/imports")) return { json: await ledger.add(body) };
    server.questions.push(JSON.parse(body));
    return {
      json: await answerHeadroom(await ledger.ledger(), headroomOptions.parse(JSON.parse(body)), {
        name: headers.authorization,
      }),
    };
  });
  const api = await standIn(box);

  async function sender(options) {
    const middleware = advisorLedger({ url, token: "t", spool: false, onDrop() {}, ...options });
    onTestFinished(() => {
      server.mode = "up";
      return middleware.close(100);
    });
    if (server.mode === "up") await middleware.flush();
    const client = new Anthropic({ apiKey: "made-up", baseURL: api.url, middleware: [middleware] });
    const send = (more = {}, labels = {}) =>
      middleware.with(labels, () => client.beta.messages.create({ ...requestOf(more), betas: BETAS }));
    return Object.assign(middleware, { send });
  }

  /** A tool loop that takes turns among some senders. Resolves to the error that ended it, if one did. */
  async function loop(
    senders,
    turns,
    { labels = {}, messages = [user(`LOOP=${turns}`)], until = turns, ...more } = {},
  ) {
    for (let turn = 0; turn < until; turn++) {
      const response = await senders[turn % senders.length].send({ ...more, messages }, labels).catch((error) => error);
      if (response instanceof Error) return response;
      const results = response.content.flatMap(({ type, id }) =>
        type === "tool_use" ? { type: "tool_result", tool_use_id: id } : [],
      );
      messages.push({ role: "assistant", content: response.content }, user(results));
    }
    return undefined;
  }
  const offers = () => api.requests.map(({ hasAdvisor }) => Number(hasAdvisor)).join("");
  return { ledger, server, api, sender, loop, offers };
}

describe("a limit on a conversation's advisor calls", () => {
  test("withdraws the advisor, and senders that share no memory agree", async () => {
    const { sender, loop, offers, api, ledger } = await setUp();
    const senders = [await sender({ maxAdvisorCalls: 2 }), await sender({ maxAdvisorCalls: 2 })];
    expect(await loop(senders, 6)).toBeUndefined();
    expect([offers(), api.refused]).toEqual(["110000", []]);
    for (const one of senders) await one.flush();
    expect((await ledger.ask("budgets")).conversation_limits.requests).toMatchObject({ withdrawn: 4, stopped: 0 });
    expect((await ledger.ask("response", { id: api.served[5].id })).limit).toBe("withdrawn");
  });

  test("counts by the id where requests have no history, and a restart breaks no such thread", async () => {
    const { sender, loop, offers, api } = await setUp();
    const [labels, messages, first] = [{ conversationId: "c" }, [user("LOOP=9")], await sender({ maxAdvisorCalls: 1 })];
    await first.send({}, labels);
    await loop([first], 9, { labels, messages, until: 2 });
    await first.send({}, { conversationId: "other" });
    await loop([await sender({ maxAdvisorCalls: 1 })], 9, { labels, messages, until: 2 });
    expect([offers(), api.refused]).toEqual(["100110", []]);
  });

  test.each([
    [
      "a tool_addition that names it",
      { tools: [{ ...TOOL, defer_loading: true }, STEP], messages: [...consulted(), ADDITION] },
    ],
    [
      "a tool_addition that defines it",
      {
        tools: [STEP],
        messages: [
          ...consulted(),
          { role: "system", content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: TOOL } }] },
        ],
      },
    ],
    ["a tool_choice that forces it", { tool_choice: { type: "tool", name: "advisor" } }],
    ["a call whose result the client has dropped", { messages: after(callBlock("a"), { type: "text", text: "Done" }) }],
    ["no other tool", { tools: [TOOL], tool_choice: { type: "auto" } }],
    ["thinking that is off", { thinking: { type: "disabled" } }],
  ])("withdraws it from a request with %s", async (_, more) => {
    const { sender, offers } = await setUp();
    await (await sender({ maxAdvisorCalls: 1 })).send({ messages: consulted(), ...more });
    expect(offers()).toBe("0");
  });

  test.each([
    ["the text of earlier answers", after({ type: "text", text: "Hi" })],
    ["its last turn", consulted()],
  ])("holds where an app keeps only %s", async (_, messages) => {
    const { sender, offers } = await setUp();
    const one = await sender({ maxAdvisorCalls: 2 });
    for (const _ of times(3, Number)) await one.send({ messages }, { conversationId: "c" });
    expect(offers()).toBe("110");
  });

  test("a chat of text alone that has no id is counted as untied", async () => {
    const { sender, loop } = await setUp();
    const one = await sender({ maxAdvisorCalls: 1 });
    await loop([one], 3);
    await one.send({ messages: after({ type: "text", text: "Hi" }) });
    expect(one.stats().limits).toMatchObject({ untied: 1, withdrawn: 2 });
  });

  test("turns no thinking on for a model that has it off by default", async () => {
    const box = sandbox();
    const bodies = [];
    const api = await box.mock(({ body }) => bodies.push(JSON.parse(body)) && { json: message("a", counts(10)) });
    const middleware = advisorLedger({ file: `${box.folder}/log`, maxAdvisorCalls: 1 });
    const client = new Anthropic({ apiKey: "made-up", baseURL: api.url, middleware: [middleware] });
    for (const model of ["claude-haiku-4-5-20251001", EXECUTOR])
      await client.messages.create(requestOf({ model, messages: consulted(THINKING) }));
    await middleware.close();
    expect(bodies.map(({ tools, thinking }) => [tools.length, thinking?.type])).toEqual([
      [1, undefined],
      [1, "adaptive"],
    ]);
  });

  test("keeps the cache's breakpoint, and leaves failed calls uncounted", async () => {
    const { sender, api, offers } = await setUp();
    const [one, cache_control] = [await sender({ maxAdvisorCalls: 1 }), { type: "ephemeral" }];
    await one.send({ tools: [STEP, { ...TOOL, cache_control }], messages: consulted() });
    await one.send({ messages: after(callBlock("a"), resultBlock("a", { type: "advisor_tool_result_error" })) });
    expect([offers(), api.requests[0].request.tools]).toEqual(["01", [{ ...STEP, cache_control }]]);
  });

  test.each([
    ["a pending call", { messages: after(callBlock("a")) }],
    ["a server-held thread", { messages: consulted(), thread: { type: "create" } }],
    ["thinking between tools", { messages: consulted(THINKING), thinking: { type: "between_tools" } }],
    ["earlier thinking, now turned off", { messages: consulted(THINKING), thinking: { type: "disabled" } }],
  ])("passes a request with %s on untouched, and records that the limit did not hold", async (_, more) => {
    const { sender, api } = await setUp();
    const one = await sender({ maxAdvisorCalls: 1 });
    await one.send(more);
    expect(api.requests[0].body).toBe(JSON.stringify(requestOf(more)));
    expect(one.stats().limits).toMatchObject({ not_held: 1, withdrawn: 0 });
  });
});

// A response that consults costs about $0.06.
describe("a limit on a conversation's cost", () => {
  test.each([
    ["an id", { conversationId: "c" }],
    ["tool calls alone", {}],
  ])("refuses the next request of one with %s, once, and lets another start", async (_, labels) => {
    const { sender, loop, api } = await setUp();
    const one = await sender({ maxConversationUsd: 0.1, sender: "search" });
    const error = await loop([one], 9, { labels });
    expect(error).toMatchObject({ status: 402, error: { error: { type: "billing_error" } } });
    expect(error.message).toMatch(
      /has cost \$0.12, and the limit for one is \$0.10.*never resets.*--max-conversation-usd.*search/,
    );
    await one.send();
    expect([api.served.length, one.stats().limits.stopped]).toEqual([3, 1]);
  });

  test("follows a server-held thread", async () => {
    const { sender } = await setUp();
    const one = await sender({ maxConversationUsd: 0.01 });
    const { id } = await one.send({ thread: { type: "create" } });
    await expect(one.send({ thread: { type: "continue", previous_message_id: id } })).rejects.toMatchObject({
      status: 402,
    });
  });

  test("a prompt's canned example joins no conversations, and what cannot be tied is counted", async () => {
    const { sender } = await setUp();
    const one = await sender({ maxConversationUsd: 0.01 });
    const example = after({ type: "tool_use", id: "toolu_example", name: "step", input: {} });
    for (const messages of [example, example, after({ type: "text", text: "Hi" })]) await one.send({ messages });
    expect(one.stats().limits).toMatchObject({ stopped: 0, untied: 3 });
  });

  test.each([
    ["has no list price", { model: "our-own" }],
    ["has advice without its counts", { content: [callBlock("a"), resultBlock("a")] }],
    ["never ended", { stop_reason: null }],
  ])("a response that %s is counted as unpriced", async (_, more) => {
    const box = sandbox();
    const api = await box.mock(() => ({ json: { ...message("a", counts(10)), ...more } }));
    const middleware = advisorLedger({ file: `${box.folder}/log`, maxConversationUsd: 1 });
    await new Anthropic({ apiKey: "made-up", baseURL: api.url, middleware: [middleware] }).messages.create(requestOf());
    expect((await middleware.close()).limits).toMatchObject({ unpriced: 1 });
  });

  test("a request that its caller abandons is counted as unpriced", async () => {
    const box = sandbox();
    const abort = new AbortController();
    const api = await box.mock(() => void abort.abort());
    const middleware = advisorLedger({ file: `${box.folder}/log`, maxConversationUsd: 1 });
    const client = new Anthropic({ apiKey: "made-up", baseURL: api.url, middleware: [middleware] });
    await expect(client.messages.create(requestOf(), { signal: abort.signal })).rejects.toThrow("aborted");
    expect((await middleware.close()).limits).toMatchObject({ unpriced: 1 });
  });

  test.each([{ maxAdvisorCalls: 0 }, { maxAdvisorCalls: 1.5 }, { maxConversationUsd: "ten" }, { enforce: true }])(
    "%o is refused when the middleware is made",
    (options) => expect(() => advisorLedger({ file: "log", ...options })).toThrow(TypeError),
  );
});

describe("a budget that stops", () => {
  const budget = { name: "Search", daily_usd: "0.1", on_limit: "stop", filter: "team=search" };
  const enforcing = { enforce: true, tags: { team: "search" } };

  test("holds by the sender's own count, says where to raise it, and lets go once it is raised", async () => {
    const { ledger, sender, loop, api } = await setUp();
    await ledger.act("setBudget", budget);
    const one = await sender(enforcing);
    const error = await loop([one], 9, { labels: { conversationId: "c" } });
    expect(error.message).toMatch(
      /Search.{1,2} has used its \$0.10 a day\. It resets on \S+ at 00:00 UTC.*\/settings\/budgets/,
    );
    await one.send({}, { tags: { team: "ads" } });
    expect(api.served).toHaveLength(3);
    await one.flush();
    expect((await ledger.ask("budgets")).budgets[0]).toMatchObject({
      state: "over_today",
      reach: { unreachable_share: 0 },
      events: { requests: { stopped: 1 }, latest: [{ conversation: "c", outcome: "stopped" }] },
    });

    await ledger.act("setBudget", { name: "Search", daily_usd: "5" });
    await vi.waitFor(() => one.send(), { timeout: 20_000, interval: 200 });
  });

  test("a sender without enforce, or under a budget that only warns, stops nothing", async () => {
    const { ledger, sender, loop } = await setUp();
    await ledger.act("setBudget", budget);
    await ledger.act("setBudget", { ...budget, name: "Ads", on_limit: "warn", filter: "team=ads" });
    for (const options of [{ tags: enforcing.tags }, { enforce: true, tags: { team: "ads" } }]) {
      const one = await sender(options);
      expect(await loop([one], 4)).toBeUndefined();
      await one.flush();
    }
    expect((await ledger.ask("budgets")).budgets[1].reach).toMatchObject({
      unreachable_share: 1,
      text: expect.stringContaining("cannot be stopped"),
    });
  });

  test("on each customer stops that one alone, and a sender hears only of its own", async () => {
    const { ledger, sender, server } = await setUp();
    await ledger.act("setBudget", { name: "Each", monthly_usd: "0.05", on_limit: "stop", each: "tag:customer" });
    const [one, other] = [await sender({ enforce: true }), await sender({ enforce: true })];
    await one.send({}, { tags: { customer: "acme", request: "r1" } });
    await one.flush();
    await expect(one.send({}, { tags: { customer: "acme" } })).rejects.toThrow("a month for customer: acme");
    for (const tags of [{ customer: "zed" }, {}]) await other.send({}, { tags });
    await other.flush();
    const heard = await answerHeadroom(await ledger.ledger(), headroomOptions.parse(server.questions.at(-1)), {});
    expect(heard.headroom.map(({ value }) => value)).toEqual(["tag:customer=zed"]);

    await one.flush();
    await ledger.act("forget", { label: "tag:customer=acme" });
    expect((await ledger.ask("budgets")).budgets[0].events).toMatchObject({
      requests: { stopped: 1 },
      latest: [{ value: null }],
    });
    expect(await storedText(ledger)).not.toContain("acme");
  });

  test("finds a person's team by the rules, and one on the advisor's spend lets plain requests by", async () => {
    const { ledger, sender } = await setUp();
    await ledger.act("assignTeam", { team: "search", filter: "user=u1" });
    await ledger.act("setBudget", { ...budget, daily_usd: "0.01", filter: ["team=search", "role=advisor"] });
    const one = await sender({ enforce: true, user: "u1" });
    await one.send();
    await expect(one.send()).rejects.toMatchObject({ status: 402 });
    await one.send({ tools: [STEP] });
    await one.send({}, { user: "u2" });
  });

  test("one on the advisor's spend follows a server-held thread past a side request, and through a restart", async () => {
    const { ledger, sender } = await setUp();
    await ledger.act("setBudget", { ...budget, daily_usd: "0.01", filter: "role=advisor" });
    const [one, labels] = [await sender({ enforce: true }), { conversationId: "c" }];
    const { id } = await one.send({ thread: { type: "create" } }, labels);
    const next = { tools: undefined, thread: { type: "continue", previous_message_id: id } };
    await one.send({ tools: [STEP] }, labels);
    await expect(one.send(next, labels)).rejects.toMatchObject({ status: 402 });
    await one.flush();
    const restarted = await sender({ enforce: true });
    await restarted.send(next, labels);
    await expect(restarted.send(next, labels)).rejects.toMatchObject({ status: 402 });
  });

  test("one on the advisor's spend lets a conversation go on that has lost the advisor", async () => {
    const { ledger, sender, loop, offers } = await setUp();
    await ledger.act("setBudget", { ...budget, daily_usd: "0.01", filter: "role=advisor" });
    const one = await sender({ enforce: true, maxAdvisorCalls: 1 });
    expect([await loop([one], 3), offers()]).toEqual([undefined, "100"]);
    await expect(one.send()).rejects.toMatchObject({ status: 402 });
  });

  test.each(["down", "hanging"])("with a ledger that is %s, a sender goes by what it last heard", async (mode) => {
    const { ledger, sender, server, loop, api } = await setUp();
    await ledger.act("setBudget", budget);
    const one = await sender(enforcing);
    server.mode = mode;
    expect(await loop([one], 9)).toMatchObject({ status: 402 });
    expect(api.served).toHaveLength(2);
    expect(await loop([await sender(enforcing)], 4)).toBeUndefined();
  });

  test("people who share a budget share what is left of it while the ledger is down", async () => {
    const { ledger, sender, server } = await setUp();
    await ledger.act("setBudget", { ...budget, daily_usd: "0.2", filter: ["user=a", "user=b"] });
    const one = await sender({ enforce: true });
    const send = (user) => one.send({}, { user });
    for (const user of "ab") await send(user);
    await one.flush();
    server.mode = "down";
    for (const user of "ab") await send(user);
    await expect(send("a")).rejects.toMatchObject({ status: 402 });
  });

  test("every customer at a limit is listed, and stays stopped when another budget is saved", async () => {
    const { ledger, sender } = await setUp();
    await ledger.act("setBudget", { name: "Each", daily_usd: "0.01", on_limit: "stop", each: "tag:customer" });
    const one = await sender({ enforce: true });
    for (const at of times(25, Number)) await one.send({}, { tags: { customer: `c${at}` } });
    await one.flush();
    expect((await ledger.ask("budgets")).budgets[0].values_at_limit).toHaveLength(25);
    for (const name of ["one", "two"]) {
      await ledger.act("setBudget", { ...budget, name });
      await one.flush();
    }
    await expect(one.send({}, { tags: { customer: "c3" } })).rejects.toMatchObject({ status: 402 });
  });

  test("once the ledger is back, what was spent and stopped meanwhile counts once", async () => {
    const { ledger, sender, server, loop, api } = await setUp();
    await ledger.act("setBudget", { ...budget, daily_usd: "0.2" });
    const one = await sender(enforcing);
    server.mode = "down";
    await loop([one], 2);
    await one.flush();
    server.mode = "up";
    await one.flush();
    expect(await loop([one], 9)).toMatchObject({ status: 402 });
    for (const _ of times(2, Number)) await one.flush();
    expect([api.served.length, (await ledger.ask("budgets")).budgets[0].events.requests.stopped]).toEqual([4, 1]);
  });
});

test("a budget takes the advisor from new conversations with an id, for their whole life", async () => {
  const { ledger, sender, loop, offers, api } = await setUp();
  await ledger.act("setBudget", { name: "All", daily_usd: "0.01", on_limit: "no-advisor" });
  const one = await sender({ enforce: true });
  const [old, fresh] = ["old", "fresh"].map((conversationId) => ({
    labels: { conversationId },
    messages: [user("LOOP=9")],
    until: 2,
  }));
  await loop([one], 9, old);
  await loop([one], 9, fresh);
  await one.send();
  expect(offers()).toBe("11001");
  expect(one.stats().limits).toMatchObject({ withdrawn: 2, untied: 1 });

  await ledger.act("setBudget", { name: "All", daily_usd: "100" });
  await one.flush();
  await loop([one, await sender({ enforce: true })], 9, fresh);
  await one.send({}, { conversationId: "later" });
  // A sender with another token is not told, and puts the tool back without breaking the request.
  await loop([await sender({ enforce: true, token: "other" })], 9, fresh);
  expect([offers(), api.refused]).toEqual(["1100100111", []]);
});

test("the proxy rewrites a compressed request without rounding its numbers, and holds a budget through the server's restart", async () => {
  const box = sandbox();
  const [api, { ingest: token, read }] = await Promise.all([standIn(box), tokensIn(box)]);
  await box.run(["budget", "set", "All", "--monthly-usd", "0.05", "--on-limit", "stop"]);
  const server = await box.serve();
  const flags = ["--enforce", "--max-advisor-calls", "1", "--server", server.url, "--upstream", api.url];
  const proxy = box.start(["proxy", "--port", "0", "--json", ...flags], { ADVISOR_LEDGER_TOKEN: token });
  const { url } = JSON.parse((await once(createInterface(proxy.child.stdout), "line"))[0]);
  const headers = { "anthropic-beta": BETAS.join(), "content-encoding": "gzip" };
  const call = { type: "tool_use", id: "toolu_1", name: "step", input: { id: 7 } };
  const body = JSON.stringify(requestOf({ messages: consulted(THINKING, call) })).replace(
    ":7",
    ":12345678901234567891",
  );
  const send = (init) =>
    fetch(`${url}/v1/messages`, { method: "POST", ...init }).then((answer) => answer.text().then(() => answer.status));
  expect(await send({ headers, body: gzipSync(body) })).toBe(200);
  expect(api.requests[0]).toMatchObject({ hasAdvisor: false, body: expect.stringContaining("12345678901234567891") });
  expect((await server.api("/headroom", { token: read, json: {} })).status).toBe(403);

  server.child.kill("SIGKILL");
  await server.ended;
  const plain = { headers: { "anthropic-beta": BETAS.join() }, body: JSON.stringify(requestOf()) };
  expect([await send(plain), await send(plain)]).toEqual([200, 402]);
  await box.run(["budget", "set", "All", "--monthly-usd", "50"]);
  await box.serve(["--port", new URL(server.url).port]);
  await vi.waitFor(async () => expect(await send(plain)).toBe(200), { timeout: 30_000, interval: 200 });
});

test("with no server, the proxy obeys the budgets of the local store", async () => {
  const box = sandbox();
  const api = await standIn(box);
  await box.run(["budget", "set", "All", "--monthly-usd", "0.05", "--on-limit", "stop"]);
  const proxy = box.start(["proxy", "--port", "0", "--json", "--enforce", "--upstream", api.url]);
  const { url } = JSON.parse((await once(createInterface(proxy.child.stdout), "line"))[0]);
  const plain = { method: "POST", headers: { "anthropic-beta": BETAS.join() }, body: JSON.stringify(requestOf()) };
  const send = () => fetch(`${url}/v1/messages`, plain).then((answer) => answer.text().then(() => answer.status));
  expect(await send()).toBe(200);
  await vi.waitFor(async () => expect(await send()).toBe(402), { timeout: 30_000, interval: 200 });
  await box.run(["budget", "set", "All", "--monthly-usd", "50"]);
  await vi.waitFor(async () => expect(await send()).toBe(200), { timeout: 30_000, interval: 200 });
});
