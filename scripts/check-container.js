// Follows the Dockerfile's start with an installed command and no engine: its variables, its script and its health check.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const dockerfile = readFileSync("Dockerfile", "utf8");
const [, ...healthCheck] = JSON.parse(/^HEALTHCHECK .*CMD (.*)$/m.exec(dockerfile)[1]);

/** `bin` is the folder that holds the command. */
export async function checkContainer(bin) {
  const data = mkdtempSync(join(tmpdir(), "advisor-ledger-container-"));
  const env = {
    PATH: bin + delimiter + process.env.PATH,
    ADVISOR_LEDGER_DATA: data,
    ADVISOR_LEDGER_HOST: /ADVISOR_LEDGER_HOST=(\S+)/.exec(dockerfile)[1],
    ADVISOR_LEDGER_URL: /ADVISOR_LEDGER_URL:-([^}]+)/.exec(readFileSync("compose.yaml", "utf8"))[1],
    ADVISOR_LEDGER_PORT: "0",
  };
  const tokenFile = join(data, "first-token");
  const isHealthy = (port) =>
    promisify(execFile)(
      process.execPath,
      healthCheck.map((word) => word.replace("3000", port)),
    ).then(
      () => true,
      () => false,
    );

  async function start() {
    const server = spawn("sh", ["scripts/container-start.sh"], { env, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(server, "exit");
    let port;
    try {
      for await (const line of createInterface(server.stdout)) {
        port = /http:\S+:(\d+)/.exec(line)?.[1];
        if (port) break;
      }
      const token = readFileSync(tokenFile, "utf8").trim();
      const statusWith = async (headers) => (await fetch(`http://127.0.0.1:${port}/api/v1/tokens`, { headers })).status;
      assert.ok(await isHealthy(port));
      assert.ok([401, 403].includes(await statusWith({})));
      assert.equal(await statusWith({ authorization: `Bearer ${token}` }), 200);
      return token;
    } finally {
      server.kill("SIGTERM");
      assert.deepEqual(await exited, [0, null]);
      assert.ok(!(await isHealthy(port)));
    }
  }

  try {
    assert.equal(await start(), await start());
    assert.equal(statSync(tokenFile).mode & 0o777, 0o600);
    console.log("The container's start is closed, healthy, and keeps its first token.");
  } finally {
    rmSync(data, { recursive: true, force: true });
  }
}
