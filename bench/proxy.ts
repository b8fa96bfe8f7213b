import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, emptyFolder, inTurn, ours, printHeading, printRatio } from "./measure";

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

async function firstByte(url: string) {
  const [response] = await once(request(`${url}/v1/messages`, { method: "POST" }).end(BODY), "response");
  await once(response, "data");
  return { ended: finished(response) };
}

const residentMb = (pid?: number) => Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;

async function pour(response: ServerResponse) {
  for (let bytes = 0; bytes < MB_A_STREAM * 2 ** 20; bytes += DELTAS.length)
    if (!response.write(DELTAS)) await once(response, "drain");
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
  const child = spawn(process.execPath, [BIN, "proxy", "--port", "0", "--upstream", upstream, "--json"], {
    env: { ...process.env, ADVISOR_LEDGER_DATA: data },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
    const times = await inTurn(runs * 5, { direct: () => firstByte(upstream), proxied: () => firstByte(url) });
    printHeading("The proxy", "against");
    printRatio("First byte, against no proxy", times.proxied, times.direct, 1.05);

    held = [];
    const streams = await Promise.all(Array.from({ length: STREAMS }, () => firstByte(url)));
    const memory: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await Promise.all(held.map(pour));
      memory.push(residentMb(child.pid));
    }
    const work = `Memory with ${STREAMS} open streams, after ${ROUNDS * MB_A_STREAM} MB each against ${MB_A_STREAM} MB`;
    printRatio(work, memory.at(-1) as number, memory[0] as number, 1.2, "MB");
    for (const response of held) response.end(CLOSING);
    await Promise.all(streams.map(({ ended }) => ended));
  } finally {
    child.kill("SIGTERM");
    await once(child, "exit");
    standIn.close().closeAllConnections();
  }
  console.log(
    `\nStored ${ours(data, "report").answer.total.responses} of ${runs * 5 + 1 + STREAMS} proxied responses.`,
  );
}
