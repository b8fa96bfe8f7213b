// Installs the light package alone, and records one response with its middleware and one with its proxy.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const MAX_BYTES = 5_000_000;

const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-light-"));
const modules = join(folder, "node_modules");
const run = async (program, ...args) => (await promisify(execFile)(program, args, { cwd: folder })).stdout.trim();

let served = 0;
const api = createServer((_, response) =>
  response.end(JSON.stringify({ id: `msg_${++served}`, type: "message", usage: { input_tokens: 1 } })),
);
await once(api.listen(0, "127.0.0.1"), "listening");
const upstream = `http://127.0.0.1:${api.address().port}`;

async function useProxy() {
  const args = ["--port", "0", "--upstream", upstream, "--file", "log.jsonl", "--json"];
  const proxy = spawn(join(modules, ".bin", "advisor-ledger-proxy"), args, { cwd: folder });
  const exited = once(proxy, "exit");
  try {
    const [line] = await Promise.race([once(createInterface(proxy.stdout), "line"), exited]);
    await (await fetch(`${JSON.parse(line).url}/v1/messages`, { method: "POST", body: "{}" })).json();
  } finally {
    proxy.kill("SIGTERM");
  }
  assert.deepEqual(await exited, [0, null]);
}

const USE_MIDDLEWARE = `import Anthropic from ${JSON.stringify(import.meta.resolve("@anthropic-ai/sdk"))};
import { advisorLedger } from "advisor-ledger-sdk";
const client = new Anthropic({ apiKey: "made-up", baseURL: "${upstream}", middleware: [advisorLedger({ file: "log.jsonl" })] });
await client.messages.create({ model: "claude-opus-5", max_tokens: 1, messages: [] });`;

try {
  writeFileSync(join(folder, "package.json"), "{}");
  await run("npm", "install", "--offline", `./${await run("npm", "pack", "--silent", resolve("dist/middleware"))}`);
  const bytes = readdirSync(modules, { recursive: true }).reduce(
    (sum, name) => sum + statSync(join(modules, name)).size,
    0,
  );
  assert.ok(bytes < MAX_BYTES, `It takes ${bytes} bytes.`);
  await run(process.execPath, "--input-type=module", "-e", USE_MIDDLEWARE);
  await useProxy();
  assert.deepEqual(readFileSync(join(folder, "log.jsonl"), "utf8").match(/msg_\d/g), ["msg_1", "msg_2"]);
  assert.match(readFileSync(join(modules, "advisor-ledger-sdk", "index.d.ts"), "utf8"), /function advisorLedger/);
  console.log(`The light package takes ${(bytes / 1e6).toFixed(1)} MB, and its middleware and proxy record.`);
} finally {
  api.close().closeAllConnections();
  rmSync(folder, { recursive: true, force: true });
}
