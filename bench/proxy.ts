import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, emptyFolder, figure, inTurn, ours, printHeading, printRatio } from "./measure";
import { serve } from "./stores";

const ANSWER_MS = 100;
const STREAMS = 200;
const MB_A_STREAM = 1;
const ROUNDS = 4;

const event = (type: string, fields: object) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const usage = { input_tokens: 1000, output_tokens: 100 };
const opening = (id: number) =>
  event("message_start", { message: { id: `msg_${id}`, model: "claude-sonnet-5", usage } });
const DELTAS = event("content_block_delta", { index: 0, delta: { text: "word ".repeat(40) } }).repeat(50);
const CLOSING = event("message_delta", { delta: { stop_reason: "end_turn" }, usage });
const BODY = JSON.stringify({ stream: true, messages: [{ role: "user", content: "word ".repeat(20_000) }] });

const CALL = [
  { type: "server_tool_use", id: "srvtoolu_1", name: "advisor" },
  { type: "advisor_tool_result", tool_use_id: "srvtoolu_1", content: {} },
];
/** A request of the same size in 200 turns, which has had its one call and so must be rewritten. */
const OVER_ITS_CALLS = JSON.stringify({
  stream: true,
  tools: [{ type: "advisor_20260301", name: "advisor" }],
  messages: Array.from({ length: 200 }, (_, turn) => ({
    role: turn % 2 ? "assistant" : "user",
    content: [...(turn === 1 ? CALL : []), { type: "text", text: "word ".repeat(100) }],
  })),
});

async function firstByte(url: string, body = BODY) {
  const [response] = await once(request(`${url}/v1/messages`, { method: "POST" }).end(body), "response");
  await once(response, "data");
  return { ended: finished(response) };
}

const residentMb = (pid?: number) => Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;

async function pour(response: ServerResponse) {
  for (let bytes = 0; bytes < MB_A_STREAM * 2 ** 20; bytes += DELTAS.length)
    if (!response.write(DELTAS)) await once(response, "drain");
}

async function startProxy(data: string, upstream: string, ...flags: string[]) {
  const child = spawn(process.execPath, [BIN, "proxy", "--port", "0", "--upstream", upstream, "--json", ...flags], {
    env: { ...process.env, ADVISOR_LEDGER_DATA: data, ADVISOR_LEDGER_SPOOL: join(data, "spool") },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
  return { url: url as string, pid: child.pid, stop: () => child.kill("SIGTERM") && once(child, "exit") };
}

const EVERY_LIMIT = ["--enforce", "--max-advisor-calls", "1", "--max-conversation-usd", "1000"];
const PROXIES = 4;
const CLIENTS_EACH = 10;
const [LIMIT_USD, RESPONSE_USD] = [18, 0.003];

/** How far spend passes a budget's limit, while every client of several proxies sends without pause. */
async function overshoot(upstream: string) {
  const data = emptyFolder("limits");
  ours(data, "budget", "set", "all", "--daily-usd", String(LIMIT_USD), "--on-limit", "stop");
  const server = await serve(data);
  const start = (index: number) =>
    startProxy(data, upstream, "--enforce", "--server", server.url, "--sender", `p${index}`);
  const proxies = await Promise.all(Array.from({ length: PROXIES }, (_, index) => start(index)));
  const answeredAt: number[] = [];
  async function sendUntilRefused(url: string) {
    for (;;) {
      const response = await fetch(`${url}/v1/messages`, { method: "POST", body: "{}" });
      await response.text();
      if (response.status === 402) return;
      answeredAt.push(performance.now());
    }
  }
  await Promise.all(proxies.flatMap(({ url }) => Array.from({ length: CLIENTS_EACH }, () => sendUntilRefused(url))));
  await Promise.all(proxies.map((one) => one.stop()));
  await server.stop();
  const allowed = Math.round(LIMIT_USD / RESPONSE_USD);
  const perSecond = (1000 * allowed) / ((answeredAt[allowed - 1] as number) - (answeredAt[0] as number));
  const work = `Requests past a limit with ${PROXIES} proxies at ${figure(perSecond)} a second, against those in flight and ten seconds' worth`;
  printRatio(work, answeredAt.length - allowed, PROXIES * CLIENTS_EACH + 10 * perSecond, 1, "requests");
}

/** The delay that the proxy adds, and its memory while streams stay open. It records to a local store meanwhile. */
export async function proxy(runs: number) {
  let held: ServerResponse[] | undefined;
  let served = 0;
  const standIn = createServer(async (incoming, response) => {
    await finished(incoming.resume());
    await sleep(ANSWER_MS);
    response.writeHead(200, { "content-type": "text/event-stream" }).write(opening(++served));
    if (held) held.push(response);
    else response.end(CLOSING);
  });
  await once(standIn.listen(0, "127.0.0.1"), "listening");
  const upstream = `http://127.0.0.1:${(standIn.address() as AddressInfo).port}`;
  const data = emptyFolder("proxy");
  const plain = await startProxy(data, upstream);
  const { url } = plain;
  try {
    const limitedData = emptyFolder("proxy-with-limits");
    ours(limitedData, "budget", "set", "all", "--daily-usd", "1000", "--on-limit", "stop");
    const limited = await startProxy(limitedData, upstream, ...EVERY_LIMIT);
    const times = await inTurn(runs * 5, {
      direct: () => firstByte(upstream),
      proxied: () => firstByte(url),
      limited: () => firstByte(limited.url),
      withdrawing: () => firstByte(limited.url, OVER_ITS_CALLS),
    });
    await limited.stop();
    printHeading("The proxy", "against");
    printRatio("First byte, against no proxy", times.proxied, times.direct, 1.05);
    printRatio("The same with every limit on", times.limited, times.direct, 1.05);
    printRatio("The same while it withdraws the advisor", times.withdrawing, times.direct, 1.05);
    await overshoot(upstream);

    held = [];
    const streams = await Promise.all(Array.from({ length: STREAMS }, () => firstByte(url)));
    const memory: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await Promise.all(held.map(pour));
      memory.push(residentMb(plain.pid));
    }
    const work = `Memory with ${STREAMS} open streams, after ${ROUNDS * MB_A_STREAM} MB each against ${MB_A_STREAM} MB`;
    printRatio(work, memory.at(-1) as number, memory[0] as number, 1.2, "MB");
    for (const response of held) response.end(CLOSING);
    await Promise.all(streams.map(({ ended }) => ended));
  } finally {
    await plain.stop();
    standIn.close().closeAllConnections();
  }
  console.log(
    `\nStored ${ours(data, "report").answer.total.responses} of ${runs * 5 + 1 + STREAMS} proxied responses.`,
  );
}
