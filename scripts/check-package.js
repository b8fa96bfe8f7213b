// Installs the package outside the checkout and uses it as a user would. Takes a git URL, or else packs a tarball.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { checkContainer } from "./check-container.js";

const RESPONSE = { id: "msg_1", type: "message", model: "claude-opus-5", usage: { input_tokens: 1_000_000 } };

const folder = mkdtempSync(join(tmpdir(), "advisor-ledger-package-"));
const inFolder = {
  cwd: folder,
  env: { ...process.env, ADVISOR_LEDGER_DATA: join(folder, "data"), ADVISOR_LEDGER_CLICKHOUSE_URL: "" },
  encoding: "utf8",
  stdio: ["ignore", "pipe", "inherit"],
};
const command = join(folder, "node_modules", ".bin", "advisor-ledger");

function pack() {
  const printed = execFileSync("npm", ["pack", "--loglevel=warn", "--pack-destination", folder], { encoding: "utf8" });
  return join(folder, printed.trim().split("\n").at(-1));
}

async function checkServer(server) {
  let url;
  for await (const line of createInterface(server.stdout)) {
    url = /http:\S+/.exec(line)?.[0];
    if (url) break;
  }
  const uploaded = await fetch(`${url}/api/v1/imports`, {
    method: "POST",
    body: JSON.stringify({ ...RESPONSE, id: "msg_2" }),
  });
  assert.equal((await uploaded.json()).responses_new, 1);
  const page = await (await fetch(url)).text();
  assert.match(page, /\$10\.00/);
  for (const [asset] of page.matchAll(/\/_next\/static\/[^"\\]+/g))
    assert.equal((await fetch(url + asset)).status, 200, asset);
  assert.equal((await fetch(`${url}/api/v1/recommendations`)).status, 200);
}

try {
  writeFileSync(join(folder, "package.json"), "{}");
  writeFileSync(join(folder, "log.json"), JSON.stringify(RESPONSE));
  execFileSync("npm", ["install", process.argv[2] ?? pack()], inFolder);
  assert.equal(JSON.parse(execFileSync(command, ["import", "log.json", "--json"], inFolder)).responses_new, 1);
  execFileSync(
    process.execPath,
    ["--input-type=module", "-e", 'import { advisorLedger } from "advisor-ledger/middleware"'],
    inFolder,
  );

  const server = spawn(command, ["serve", "--port", "0"], inFolder);
  const exited = once(server, "exit");
  await checkServer(server).finally(() => server.kill("SIGTERM"));
  assert.deepEqual(await exited, [0, null]);
  console.log("The installed package imports, serves and stops cleanly.");
  await checkContainer(dirname(command));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

await import("./check-light-package.js");
