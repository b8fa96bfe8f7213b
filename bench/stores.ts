import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { sampleLogs } from "@/lib/sample/logs";
import { BIN, keptFolder, ON_SQLITE, peakIn, REPORT_PEAK } from "./measure";
import { DAYS, LAST_TIME } from "./transcripts";

export const RESPONSES_AT_SCALE_ONE = 19_000;

/** The sample's teams over the same days, with as many more conversations as it takes. */
export const syntheticLogs = (responses: number, seed: number) =>
  sampleLogs({ seed, end: LAST_TIME, days: DAYS, scale: responses / RESPONSES_AT_SCALE_ONE });

export type ExtraTag = "customer" | "request";

const CUSTOMERS = 20_000;

/** Leaves each response its team, and perhaps a customer for its conversation or an id of its own. */
export function* retagged(logs: Iterable<string>, extraTag?: ExtraTag) {
  let [conversations, responses] = [0, 0];
  for (const text of logs) {
    const customer = `customer-${conversations++ % CUSTOMERS}`;
    yield text.replace(/"tags":(\{.*?\})/g, (_, tags) => {
      const extra = extraTag && { [extraTag]: extraTag === "customer" ? customer : `request-${responses++}` };
      return `"tags":${JSON.stringify({ team: JSON.parse(tags).team, ...extra })}`;
    });
  }
}

/** Pipes logs through the real importer. */
export async function importInto(folder: string, logs: Iterable<string>, env: Record<string, string> = {}) {
  const importing = spawn(process.execPath, ["--import", REPORT_PEAK, BIN, "import", "-"], {
    env: { ...process.env, ...ON_SQLITE, ADVISOR_LEDGER_DATA: folder, ...env },
    stdio: ["pipe", 2, "pipe"],
  });
  const [[status], stderr] = await Promise.all([
    once(importing, "exit"),
    text(importing.stderr as Readable),
    pipeline(Readable.from(logs), importing.stdin as NodeJS.WritableStream),
  ]);
  if (status !== 0) throw new Error(`The import failed: ${stderr}`);
  return { peakMb: peakIn(stderr) };
}

export const storeOf = (responses: number, extraTag?: ExtraTag) =>
  keptFolder(`store-${responses}-${extraTag ?? "teams"}`, (folder) =>
    importInto(folder, retagged(syntheticLogs(responses, 1), extraTag)),
  );

export async function serve(data: string, env: Record<string, string> = {}) {
  const server = spawn(process.execPath, [BIN, "serve", "--port", "0"], {
    env: { ...process.env, ...ON_SQLITE, ADVISOR_LEDGER_DATA: data, ...env },
    stdio: ["ignore", "pipe", 2],
  });
  let url: string | undefined;
  for await (const line of createInterface(server.stdout as Readable)) {
    url = /http:\S+/.exec(line)?.[0];
    if (url) break;
  }
  return {
    url: url as string,
    async ask(route: string, init?: RequestInit) {
      const response = await fetch(`${url}/api/v1${route}`, init);
      if (!response.ok) throw new Error(`${route} answered ${response.status}: ${await response.text()}`);
      return response.json();
    },
    stop: () => server.kill() && once(server, "exit"),
  };
}
