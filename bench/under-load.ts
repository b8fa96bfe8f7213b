import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addDays } from "@/lib/calendar";
import { quantile } from "@/lib/collections";
import { count } from "@/lib/format";
import { emptyFolder, keptFolder, median, printHeading, printRatio, timed } from "./measure";
import { serve, storeOf, syntheticLogs } from "./stores";

const STORED = 1_000_000;
const UPLOADED = 200_000;
const CLIENTS = 20;
const POSTING_MS = 15_000;
const ASK_EVERY_MS = 100;
const REPORTING_MS = 5000;
const REPORTS = { Overview: "/overview?", "a scan": "/conversations?", "a replay": "/recommendations?" };

const UPLOAD = `const [url, file] = process.argv.slice(1);
  fs.createReadStream(file).pipe(http.request(url, { method: "POST" }, (answer) => process.exit(answer.statusCode === 200 ? 0 : 1)));`;

export async function underLoad() {
  const data = emptyFolder("store");
  copyFileSync(join(await storeOf(STORED), "ledger.db"), join(data, "ledger.db"));
  const upload = await keptFolder("upload", (folder) =>
    writeFileSync(join(folder, "log.jsonl"), [...syntheticLogs(UPLOADED, 2)].join("")),
  );
  const server = await serve(data);
  const responses = async (): Promise<number> => (await server.ask("/spend")).total.responses;

  async function timesDuring(route: string, work: Promise<unknown>) {
    const times: number[] = [];
    let isOver = false;
    const ended = work.finally(() => {
      isOver = true;
    });
    for (; !isOver; await sleep(ASK_EVERY_MS)) times.push(await timed(() => server.ask(route)));
    await ended;
    return times;
  }

  const overviewDuring = (work: Promise<unknown>) => timesDuring("/overview?tz=America/Los_Angeles", work);

  /** Each round has a first day of its own, so that no kept answer serves it. */
  async function askWithoutPause(route: string) {
    const until = Date.now() + REPORTING_MS;
    for (let round = 0; Date.now() < until; round++) await server.ask(`${route}from=${addDays("2000-01-01", round)}`);
  }

  await timesDuring("/health", sleep(3000));
  const idleHealth = median(await timesDuring("/health", sleep(REPORTING_MS)));
  printHeading("/health during a report, at a million responses", "idle");
  for (const [name, route] of Object.entries(REPORTS))
    printRatio(`during ${name}`, median(await timesDuring("/health", askWithoutPause(route))), idleHealth, 3);

  await overviewDuring(sleep(3000));
  const idle = median(await overviewDuring(sleep(5000)));
  const uploading = spawn(process.execPath, ["-e", UPLOAD, `${server.url}/api/v1/imports`, join(upload, "log.jsonl")], {
    stdio: "inherit",
  });
  const duringImport = await overviewDuring(once(uploading, "exit"));
  if (uploading.exitCode !== 0) throw new Error("The upload failed.");

  const before = await responses();
  const conversations = syntheticLogs(STORED, 3);
  const until = Date.now() + POSTING_MS;
  let accepted = 0;
  const clients = Array.from({ length: CLIENTS }, async (_, client) => {
    while (Date.now() < until) {
      const { responses_new } = await server.ask(`/imports?sender=client-${client}`, {
        method: "POST",
        body: conversations.next().value,
      });
      accepted += responses_new;
    }
  });
  const duringPosts = await overviewDuring(Promise.all(clients));
  const lost = before + accepted - (await responses());
  await server.stop();

  printHeading("Overview's data over HTTP, at a million responses", "idle");
  printRatio(`during an upload of ${count(UPLOADED)} responses`, median(duringImport), idle, 3);
  printRatio(`with ${CLIENTS} clients posting without pause`, median(duringPosts), idle, 3);
  console.log(
    `\nThe 95th percentiles were ${[duringImport, duringPosts].map((times) => count(quantile(times, 0.95))).join(" and ")} ms.`,
  );
  console.log(
    `The clients had ${count(accepted)} responses accepted in ${POSTING_MS / 1000} s, and ${count(lost)} were lost.`,
  );
  if (lost !== 0) process.exitCode = 1;
}
