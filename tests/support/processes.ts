import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { jsonLines } from "./logs";

const BIN = join(import.meta.dirname, "..", "..", "bin", "advisor-ledger.js");
const CLOCK = join(import.meta.dirname, "clock.cjs");
/** ClickHouse's address is let through, since it says which store is under test. */
const USERS_OWN_SETTING = /^(?:ADVISOR_LEDGER_(?!CLICKHOUSE_URL$)|ANTHROPIC_|NODE_EXTRA_CA_CERTS$)/;

/** For tests that need a today. No day is harder on budgets, forecasts and statements than the first of a year. */
export const TODAY = Date.UTC(2027, 0, 1, 12);

/** A scratch folder with a data folder of its own, and the built command to run on it. Its clock starts at `now`. */
export function createSandbox({ now = undefined, runInProcess = undefined } = {}) {
  const clockShift = now ? now - Date.now() : 0;
  const node = now ? [process.execPath, "--require", CLOCK] : [process.execPath];
  const limits = { fileBlocks: "unlimited" };
  const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-test-"));
  const data = join(folder, "data");
  const cleanUps = [];
  const usualEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !USERS_OWN_SETTING.test(name))),
    TZ: "UTC",
    CLOCK_SHIFT_MS: String(clockShift),
    ADVISOR_LEDGER_DATA: data,
    ADVISOR_LEDGER_SPOOL: join(folder, "spool"),
    CLAUDE_CONFIG_DIR: join(folder, ".claude"),
  };

  function start(args, env = {}) {
    const child = spawn("sh", ["-c", `ulimit -f ${limits.fileBlocks}; exec "$@"`, "sh", ...node, BIN, ...args], {
      cwd: folder,
      env: { ...usualEnv, ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].on("data", (chunk) => {
        output[stream] += chunk;
      });
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    cleanUps.push(() => child.kill("SIGKILL") && ended);
    return { child, output, ended };
  }

  /** A command needs a process of its own only for another clock, other settings or a limit on files. */
  const run = (args, env = undefined) =>
    runInProcess && !now && !env && limits.fileBlocks === "unlimited" && args[0] !== "serve"
      ? runInProcess(args, { env: usualEnv, cwd: folder })
      : start(args, env).ended;

  async function serve(args = [], env = {}) {
    const server = start(["serve", "--port", "0", ...args], env);
    while (!/http:\S+\n/.test(server.output.stdout)) {
      await Promise.race([
        once(server.child.stdout, "data"),
        server.ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
      ]);
    }
    const url = `http://127.0.0.1:${/:(\d+)\n/.exec(server.output.stdout)[1]}`;
    async function api(route, { token = "", headers = {}, json = undefined, ...init } = {}) {
      const body = json ? JSON.stringify(json) : Array.isArray(init.body) ? jsonLines(init.body) : init.body;
      const response = await fetch(`${url}/api/v1${route}`, {
        method: body ? "POST" : "GET",
        ...init,
        body,
        headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      });
      const answer = await response.text();
      return {
        status: response.status,
        headers: response.headers,
        body: response.headers.get("content-type")?.includes("/json") ? JSON.parse(answer) : answer,
      };
    }
    return { ...server, url, api };
  }

  return {
    folder,
    data,
    limits,
    clockShift,
    start,
    run,
    serve,
    json: async (...args) => JSON.parse((await run([...args, "--json"])).stdout),
    write(name, content) {
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, Array.isArray(content) ? jsonLines(content) : content);
      return path;
    },
    /** A loopback server that stands in for Anthropic, a webhook or a ledger. */
    async mock(answer) {
      const requests = [];
      const server = createServer(async (request, response) => {
        const seen = { url: new URL(request.url, "http://mock"), headers: request.headers, body: await text(request) };
        requests.push(seen);
        const reply = await answer(seen, response, requests.length);
        if (reply)
          response
            .writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers })
            .end(reply.text ?? JSON.stringify(reply.json ?? {}));
      });
      // On a busy machine, an idle connection that times out can take the next request with it.
      server.keepAliveTimeout = 0;
      await once(server.listen(0, "127.0.0.1"), "listening");
      cleanUps.push(() => server.close().closeAllConnections());
      return { url: `http://127.0.0.1:${server.address().port}`, requests };
    },
    async remove() {
      await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
