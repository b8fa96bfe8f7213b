// Runs the proxy, and the lines of the Connect page as they are written.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { STACKS } from "@/lib/ingest/connect/snippets";
import { tokensIn } from "./tokens";

/** A server that wants a token, and a token to send with. */
export async function ledgerServer(box) {
  const { ingest: token, read: reader } = await tokensIn(box);
  const { url, api } = await box.serve();
  const total = async (query = "") => (await api(`/spend${query}`, { token: reader })).body.total;
  return { connection: { serverUrl: url, token }, total };
}

/** Starts a step whose last line is the command. The command gets `moreArgs` too. */
export function startStep(box, { code }, moreArgs = []) {
  const command = [process.execPath, resolve("bin/advisor-ledger.js")].map((word) => `"${word}"`).join(" ");
  const script = `advisor-ledger() { exec ${command} "$@" ${moreArgs.join(" ")}; }\n${code}`;
  const env = { PATH: process.env.PATH, HOME: box.folder };
  const child = spawn("bash", ["-c", script], { env, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, stop: () => child.kill("SIGTERM") && ended.then(([status]) => status) };
}

/** The variables that shell steps export. */
export function exportedBy(steps) {
  const script = [...steps.map(({ code }) => code), "env -0"].join("\n");
  const pairs = execFileSync("/bin/sh", ["-c", script], { env: {}, encoding: "utf8" }).split("\0");
  return Object.fromEntries(pairs.filter((pair) => /^(?:A|OTEL_)/.test(pair)).map((pair) => pair.split(/=(.*)/s, 2)));
}

/** Follows a stack's steps, with the proxy on a free port and in front of a stand-in. */
export async function connectThroughProxy(box, stack, connection, upstream) {
  const proxy = startStep(box, STACKS[stack].steps(connection)[0], ["--port", "0", "--upstream", upstream]);
  const [greeting] = await once(createInterface(proxy.child.stdout), "line");
  const [, ...rest] = STACKS[stack].steps({ ...connection, proxyUrl: /http:\S+/.exec(greeting)[0] });
  return { env: exportedBy(rest), stop: proxy.stop };
}
