import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { sampleLogs } from "@/lib/sample/logs";
import { BIN, keptFolder } from "./measure";
import { DAYS, LAST_TIME } from "./transcripts";

const RESPONSES_AT_SCALE_ONE = 21_000;

/** The sample's teams over the same days, with as many more conversations as it takes. */
export const syntheticLogs = (responses: number, seed: number) =>
  sampleLogs({ seed, end: LAST_TIME, days: DAYS, scale: responses / RESPONSES_AT_SCALE_ONE });

export type ExtraTag = "customer" | "request";

const CUSTOMERS = 20_000;

/** Leaves each response its team, and perhaps a customer for its conversation or an id of its own. */
function* retagged(logs: Iterable<string>, extraTag?: ExtraTag) {
  let [conversations, responses] = [0, 0];
  for (const text of logs) {
    const customer = `customer-${conversations++ % CUSTOMERS}`;
    yield text.replace(/"tags":(\{.*?\})/g, (_, tags) => {
      const extra = extraTag && { [extraTag]: extraTag === "customer" ? customer : `request-${responses++}` };
      return `"tags":${JSON.stringify({ team: JSON.parse(tags).team, ...extra })}`;
    });
  }
}

/** A data folder, filled through the real importer. */
export function storeOf(responses: number, extraTag?: ExtraTag): Promise<string> {
  return keptFolder(`store-${responses}-${extraTag ?? "teams"}`, async (folder) => {
    const importing = spawn(process.execPath, [BIN, "import", "-"], {
      env: { ...process.env, ADVISOR_LEDGER_DATA: folder },
      stdio: ["pipe", 2, 2],
    });
    const [[status]] = await Promise.all([
      once(importing, "exit"),
      pipeline(
        Readable.from(retagged(syntheticLogs(responses, 1), extraTag)),
        importing.stdin as NodeJS.WritableStream,
      ),
    ]);
    if (status !== 0) throw new Error("The import failed.");
  });
}

export async function serve(data: string) {
  const server = spawn(process.execPath, [BIN, "serve", "--port", "0"], {
    env: { ...process.env, ADVISOR_LEDGER_DATA: data },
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
