// What a sender has recorded reaches the ledger, or else the ledger learns that it did not.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import Anthropic from "@anthropic-ai/sdk";
import { expect, test } from "vitest";
import { advisorLedger } from "@/sdk";
import { Spool } from "@/sdk/spool";
import { advised, requestWith, SECRET, times } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";

const REQUEST = requestWith({}, { max_tokens: 100, messages: [{ role: "user", content: SECRET }] });
const playBack = (_, __, number) => ({ json: advised(number) });
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const spooled = (folder) =>
  filesIn(folder)
    .map((path) => readFileSync(path, "utf8"))
    .join("");

/** A real server behind a door that answers `door.status` while that is set. */
async function behindDoor(box, status) {
  const server = await box.serve();
  const door = { status };
  const { url } = await box.mock(async ({ url: { pathname, search }, headers: { authorization }, body }) => {
    if (door.status) return { status: door.status, json: { error: { message: "Not now." } } };
    const answer = await fetch(server.url + pathname + search, {
      method: "POST",
      body,
      headers: authorization ? { authorization } : {},
    });
    return { status: answer.status, text: await answer.text() };
  });
  return { url, door, api: server.api, total: async () => (await server.api("/spend")).body.total };
}

async function call(box, ledger, count, first = 0) {
  const { url } = await box.mock((_, __, number) => ({ json: advised(first + number) }));
  const client = new Anthropic({ apiKey: SECRET, baseURL: url, middleware: [ledger] });
  for (let made = 0; made < count; made++) await client.beta.messages.create(REQUEST);
}

test("a proxy that is killed during an outage loses nothing", async () => {
  const box = sandbox();
  const { url, door, total } = await behindDoor(box, 503);
  const upstream = await box.mock(playBack);
  async function proxyCalls(count) {
    const proxy = box.start(["proxy", "--port", "0", "--upstream", upstream.url, "--server", url, "--json"]);
    await eventually(() => proxy.output.stdout).toContain("\n");
    const client = new Anthropic({ apiKey: SECRET, baseURL: JSON.parse(proxy.output.stdout).url });
    await Promise.all(
      times(10, async () => {
        for (let made = 0; made < count / 10; made++) await client.beta.messages.create(REQUEST);
      }),
    );
    return proxy;
  }
  const first = await proxyCalls(600);
  const spool = join(box.folder, "spool");
  await eventually(() => spooled(spool).match(/"kind":"response"/g)?.length).toBe(600);
  first.child.kill("SIGKILL");
  await first.ended;
  expect(spooled(spool)).not.toContain(SECRET);
  for (const path of filesIn(spool)) expect(statSync(path).mode & 0o077).toBe(0);

  await proxyCalls(200);
  door.status = undefined;
  await eventually(total).toMatchObject({ responses: upstream.requests.length, cost_usd: "64.8", gaps: [] });
  await eventually(() => filesIn(spool)).toEqual([]);
});

test("a spool that is sent while it is written gives each line once", async () => {
  const spool = Spool.open({ destination: "a", folder: sandbox().folder, maxBytes: 1e6 });
  const [lines, sent] = [times(1000, (id) => `{"id":${id}}\n`), []];
  async function send() {
    for await (const file of spool.files()) {
      sent.push(...file.lines);
      await file.remove();
    }
  }
  let isWriting = true;
  const sending = (async () => {
    while (isWriting) await send();
  })();
  for (const line of lines) await spool.append([line]);
  isWriting = false;
  await sending.then(send);
  expect(sent.toSorted()).toEqual(lines.toSorted());
});

test.each([404, 401])("a batch that is answered %i is kept, and sent once that is mended", async (status) => {
  const box = sandbox();
  const { url, door, total } = await behindDoor(box, status);
  const ledger = advisorLedger({ url, onDrop() {} });
  await call(box, ledger, 2);
  expect(await ledger.flush()).toEqual({ sent: 0, queued: 2, dropped: 0 });
  door.status = undefined;
  expect(await ledger.close()).toEqual({ sent: 2, queued: 0, dropped: 0 });
  expect((await total()).responses).toBe(2);
});

async function runProgram(box, url, rest) {
  const upstream = await box.mock(playBack);
  const program = `
    import Anthropic from "@anthropic-ai/sdk";
    import { advisorLedger } from "advisor-ledger/middleware";
    const ledger = advisorLedger({ url: "${url}" });
    const client = new Anthropic({ apiKey: "test", baseURL: "${upstream.url}", middleware: [ledger] });
    const call = () => client.beta.messages.create(${JSON.stringify(REQUEST)});
    ${rest}`;
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program]).catch(() => {});
}

test.each(["process.exit(0)", "throw new Error()"])("calls before %s are sent by the next process", async (ending) => {
  const box = sandbox();
  const { url, total } = await behindDoor(box);
  await runProgram(box, url, `await call(); await call(); ${ending}`);
  await runProgram(box, url, "");
  expect(await total()).toMatchObject({ responses: 2, lost_responses: 0 });
});

test("a runtime that goes on after it was idle goes on logging", async () => {
  const box = sandbox();
  const { url, total } = await behindDoor(box);
  await runProgram(box, url, `let left = 5; process.on("beforeExit", () => left-- > 0 && call().then(ledger.flush));`);
  expect((await total()).responses).toBe(5);
});

test("one rejected record is one dropped, and the ledger is told", async () => {
  const box = sandbox();
  const server = await box.mock((_, __, number) => ({
    json:
      number === 1
        ? { responses_new: 0, rejected_count: 1, rejected: [{ reason: "Too large." }] }
        : { responses_new: 0, rejected_count: 0, rejected: [] },
  }));
  const ledger = advisorLedger({ url: server.url, flushMs: 600_000, onDrop() {} });
  await call(box, ledger, 5);
  expect(await ledger.close()).toEqual({ sent: 4, queued: 0, dropped: 1 });
  expect(JSON.parse(server.requests.at(-1).body)).toMatchObject({ kind: "loss", lost: 1 });
});

test("what is lost all the same stands beside every total, under any filter", async () => {
  const box = sandbox();
  const { url, door, api, total } = await behindDoor(box, 503);
  const ledger = advisorLedger({ url, maxSpoolMb: 0, maxQueue: 2, onDrop() {} });
  await call(box, ledger, 5);
  door.status = undefined;
  expect(await ledger.close()).toMatchObject({ sent: 2, dropped: 3 });
  expect(await total()).toMatchObject({ responses: 2, lost_responses: 3 });
  expect((await api("/spend?filter=tag:team=other")).body.total.gaps).toMatchObject([{ what: "3 lost responses" }]);
  expect((await api("/spend?to=2020-01-01")).body.total.gaps).toEqual([]);
});

test("no record reaches another ledger, or takes its person from someone else's token", async () => {
  const box = sandbox();
  const tokenOf = async (name, ...flags) => (await box.json("token", "create", name, "--scope", ...flags)).token;
  const [admin, first, second] = [
    await tokenOf("lead", "admin"),
    await tokenOf("a", "ingest", "--user", "u1"),
    await tokenOf("b", "ingest", "--user", "u2"),
  ];
  const { url, door, api } = await behindDoor(box);
  const earlier = advisorLedger({ url, token: first });
  await call(box, earlier, 1).then(earlier.flush);
  door.status = 503;
  await call(box, earlier, 1, 10);
  expect(await earlier.close(50)).toMatchObject({ sent: 1, queued: 1 });

  const other = await box.mock(() => ({ json: { responses_new: 0, rejected_count: 0, rejected: [] } }));
  await advisorLedger({ url: other.url, token: first }).close();
  expect(other.requests).toEqual([]);
  expect(spooled(process.env.ADVISOR_LEDGER_SPOOL)).not.toContain(first);

  door.status = undefined;
  await advisorLedger({ url, token: second }).close();
  expect((await api("/spend?by=user", { token: admin })).body.rows).toMatchObject([{ user: "u1", cost_usd: "0.162" }]);
});

test("a spool that cannot be written fails no request", async () => {
  const box = sandbox();
  const { url, total } = await behindDoor(box);
  const ledger = advisorLedger({ url, spool: box.write("a file", ""), onDrop() {} });
  await call(box, ledger, 2);
  await ledger.close();
  expect((await total()).responses).toBe(2);
});

test("a request is sent again where the upstream closes an idle socket under it", async () => {
  const box = sandbox();
  const used = new WeakSet();
  const upstream = await box.mock((seen, { socket }, number) =>
    used.has(socket) ? void socket.destroy() : used.add(socket) && playBack(seen, undefined, number),
  );
  const proxy = box.start(["proxy", "--port", "0", "--upstream", upstream.url, "--json"]);
  await eventually(() => proxy.output.stdout).toContain("\n");
  const client = new Anthropic({ apiKey: "test", baseURL: JSON.parse(proxy.output.stdout).url, maxRetries: 0 });
  for (let made = 0; made < 4; made++) expect((await client.beta.messages.create(REQUEST)).type).toBe("message");
  expect(upstream.requests.length).toBeGreaterThan(4);
});

test("closing ends in time, also where it overlaps the sending of an idle process", async () => {
  const box = sandbox();
  const { url, door, total } = await behindDoor(box, 503);
  await runProgram(box, url, `await call(); process.once("beforeExit", () => ledger.close(300));`);
  door.status = undefined;
  await runProgram(box, url, "");
  expect((await total()).responses).toBe(1);
});
