import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { expect, test, vi } from "vitest";
import { advisorLedger } from "@/sdk";
import { ledgerWith } from "./support/ledger";
import { advised, counts, requestWith, SECRET, sse, streamEvents, times, transcriptLine } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";

const REQUEST = requestWith({ max_tokens: 1024 }, { max_tokens: 100, messages: [{ role: "user", content: SECRET }] });
const AS_STREAM = { "content-type": "text/event-stream" };
const STORED = { json: { responses_new: 1, rejected: [], rejected_count: 0 } };

function playBack({ body }, _, number) {
  const response = advised(number, { stop: "max_tokens" });
  return JSON.parse(body).stream ? { headers: AS_STREAM, text: sse(streamEvents(response)) } : { json: response };
}

async function clientWith(box, ledger, answer = playBack) {
  return new Anthropic({ apiKey: "test", baseURL: (await box.mock(answer)).url, maxRetries: 0, middleware: [ledger] });
}

test("records plain and streamed responses to a file, with their labels and without their text", async () => {
  const box = sandbox();
  const file = join(box.folder, "log.jsonl");
  const ledger = advisorLedger({ file, tags: { team: "search" } });
  const client = await clientWith(box, ledger);
  await ledger.with({ conversationId: "c1", tags: { env: "prod" } }, async () => {
    expect(await client.beta.messages.create(REQUEST)).toEqual(advised(1, { stop: "max_tokens" }));
    expect((await client.beta.messages.stream(REQUEST).finalMessage()).content[1].content.text).toBe(SECRET);
    await client.messages.stream(REQUEST).finalMessage();
  });
  await client.beta.messages.countTokens(REQUEST);
  expect(await ledger.close()).toEqual({ sent: 3, queued: 0, dropped: 0 });
  expect(readFileSync(file, "utf8")).not.toContain(SECRET);
  const stored = await ledgerWith(readFileSync(file));
  expect(await stored.total({ filter: ["tag:team=search", "tag:env=prod", "conversation=c1"] })).toMatchObject({
    cost_usd: "0.243",
    truncated_calls: 3,
    undated_responses: 0,
  });
  expect((await stored.ask("advice")).calls.map((call) => call.max_tokens)).toEqual([1024, 1024, 1024]);
});

test("a stream reaches its caller as it comes, and one that is left is unfinished", async () => {
  const box = sandbox();
  const file = join(box.folder, "log.jsonl");
  const ledger = advisorLedger({ file });
  let isClosed = false;
  const client = await clientWith(box, ledger, (_, response) => {
    response.on("close", () => {
      isClosed = true;
    });
    response.writeHead(200, AS_STREAM).write(sse(streamEvents(advised("a")).slice(0, 1)));
  });
  for await (const event of await client.beta.messages.create({ ...REQUEST, stream: true }))
    if (event.type === "message_start") break;
  await eventually(() => isClosed).toBe(true);
  await ledger.close();
  expect(await (await ledgerWith(readFileSync(file))).total()).toMatchObject({ responses: 1, unfinished_responses: 1 });
});

test("nothing that goes wrong in logging reaches the caller, and what is dropped is reported", async () => {
  const box = sandbox();
  const drops = [];
  const silent = await box.mock(() => undefined);
  const onDrop = (count, reason) => {
    drops.push([count, reason]);
    throw new Error("A faulty callback");
  };
  const ledger = advisorLedger({ url: silent.url, spool: false, maxQueue: 2, flushMs: 0, onDrop });
  const odd = advised("odd", { usage: counts(-1) });
  const client = await clientWith(box, ledger, (seen, response, number) =>
    number === 4 ? { json: odd } : number === 5 ? { status: 529 } : playBack(seen, response, number),
  );
  for (let call = 0; call < 3; call++) await client.beta.messages.create(REQUEST);
  expect(await client.beta.messages.create(REQUEST)).toEqual(odd);
  await expect(client.beta.messages.create(REQUEST)).rejects.toMatchObject({ status: 529 });
  expect(await ledger.close(50)).toEqual({ sent: 0, queued: 0, dropped: 4 });
  expect(drops).toEqual([
    [1, "the queue is full"],
    [1, expect.stringContaining("input_tokens")],
    [2, "the logger was closed"],
  ]);
});

test("a label past a limit costs no response, and the last warning has every loss", async () => {
  const box = sandbox();
  const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const ledger = advisorLedger({ file: join(box.folder, "missing", "log"), tags: { team: "x".repeat(300) } });
  await (await clientWith(box, ledger)).beta.messages.create(REQUEST);
  expect(await ledger.flush()).toMatchObject({ queued: 1, dropped: 0 });
  await ledger.close(10);
  expect(warnings.mock.calls.flat()).toEqual([
    expect.stringContaining("longer than 256"),
    expect.stringMatching(/ENOENT.*so far: 1/),
  ]);
  warnings.mockRestore();
});

test("batches, retries what may pass, and keeps what a server refuses for now", async () => {
  const box = sandbox();
  const server = await box.mock(
    (_, __, number) => [{ status: 503 }, STORED, { status: 401, json: { error: { message: "Revoked." } } }][number - 1],
  );
  const drops = [];
  const ledger = advisorLedger({
    url: server.url,
    token: "t",
    flushMs: 600_000,
    onDrop: (_, reason) => drops.push(reason),
  });
  const client = await clientWith(box, ledger);
  await Promise.all(times(3, () => client.beta.messages.create(REQUEST)));
  expect([await ledger.flush(), await ledger.flush()]).toEqual([
    { sent: 0, queued: 3, dropped: 0 },
    { sent: 3, queued: 0, dropped: 0 },
  ]);
  await client.beta.messages.create(REQUEST);
  expect(await ledger.close(50)).toMatchObject({ queued: 1, dropped: 0 });
  expect(drops).toEqual([expect.stringContaining("Revoked.")]);
  expect(JSON.stringify(server.requests)).not.toContain(SECRET);
});

test("live batches are one import for each sender and day", async () => {
  const box = sandbox();
  const { url, api } = await box.serve();
  const ledger = advisorLedger({ url, sender: "service" });
  const client = await clientWith(box, ledger);
  for (let batch = 0; batch < 3; batch++) await client.beta.messages.create(REQUEST).then(ledger.flush);
  await ledger.close();
  expect((await api("/imports")).body.imports).toMatchObject([
    { name: "service", via: "live", status: "done", responses_new: 3 },
  ]);
});

test("the built middleware loads nothing but Node's own modules", () => {
  const script = `await import("advisor-ledger/middleware");
    console.log(JSON.stringify([Object.keys((await import("node:module")).default._cache), process.report.getReport().sharedObjects.filter((file) => file.endsWith(".node"))]))`;
  expect(JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", script]))).toEqual([[], []]);
  expect(
    readFileSync("dist/middleware/index.js", "utf8").match(/(?:from|import\()\s*"(?!node:)[\w@][^"]*"/g),
  ).toBeNull();
});

test("import --server sends no text, and gives the totals of a local import", async () => {
  const [laptop, host] = [sandbox(), sandbox()];
  const { token } = await host.json("token", "create", "laptop", "--scope", "ingest");
  const { url } = await host.serve();
  laptop.write(
    "logs/a.jsonl",
    times(5, (id) => transcriptLine(advised(id), id)),
  );
  laptop.write("logs/b.jsonl", [counts(5), counts(5)]);
  laptop.write("logs/c.jsonl", [
    { type: "result", session_id: "r", uuid: "r", modelUsage: { "claude-haiku-4-5": { inputTokens: 500 } } },
  ]);
  const args = ["import", "logs", "--tag", "team=x", "--model", "claude-opus-5"];
  expect(await laptop.run([...args, "--server", url])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("401"),
  });
  for (let round = 0; round < 2; round++)
    expect((await laptop.run([...args, "--server", url], { ADVISOR_LEDGER_TOKEN: token })).status).toBe(0);
  await laptop.run(args);
  const report = ["report", "--by", "role,model,day,project,conversation,tag:team"];
  const sent = await host.json(...report);
  // Five responses at $0.081, twice five tokens at $5 a million, and 500 at $1.
  expect(sent.total.cost_usd).toBe("0.40555");
  expect(sent).toEqual(await laptop.json(...report));

  const listener = await laptop.mock(() => ({
    json: { responses_new: 1, responses_known: 0, runs: 0, rejected_count: 0 },
  }));
  const watch = laptop.start([...args, "--watch", "--server", listener.url]);
  await eventually(() => listener.requests.length).toBeGreaterThan(0);
  laptop.write("logs/d.jsonl", [advised("later")]);
  await eventually(() => listener.requests.at(-1).body).toContain("msg_later");
  watch.child.kill("SIGINT");
  expect((await watch.ended).status).toBe(0);
  expect(JSON.stringify(listener.requests)).not.toMatch(new RegExp(`${SECRET}|someone`));
});
