// Follows the lines of the Connect page as they are written, from an empty folder.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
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

const inFolderOf = (box, more = {}) => ({
  cwd: box.folder,
  env: {
    PATH: process.env.PATH,
    HOME: box.folder,
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    ...more,
  },
});

/** Anthropic's SDK comes from this checkout, so that no registry is needed. */
export const runStep = (box, { code }, env = {}) =>
  promisify(execFile)(
    "bash",
    ["-ec", code.replace(" @anthropic-ai/sdk", ` "${resolve("node_modules/@anthropic-ai/sdk")}" --ignore-scripts`)],
    inFolderOf(box, env),
  );

/** Starts a step whose last line keeps running, with `moreArgs` added. It is stopped as Ctrl-C would, with its children. */
export function startStep(box, { code }, moreArgs = []) {
  const child = spawn("bash", ["-c", `${code} ${moreArgs.join(" ")}`], {
    ...inFolderOf(box),
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  let isOver = false;
  const ended = once(child.stdout.resume(), "close").then(() => (isOver = true));
  const stop = (signal = "SIGINT") => isOver || (process.kill(-child.pid, signal) && ended);
  onTestFinished(() => stop("SIGKILL"));
  return { child, stop };
}

/** The variables that shell steps export. */
export function exportedBy(steps) {
  const script = [...steps.map(({ code }) => code), "env -0"].join("\n");
  const pairs = execFileSync("/bin/sh", ["-c", script], { env: {}, encoding: "utf8" }).split("\0");
  return Object.fromEntries(pairs.filter((pair) => /^(?:A|OTEL_)/.test(pair)).map((pair) => pair.split(/=(.*)/s, 2)));
}

/** Follows a stack's steps, with the proxy on a free port and in front of a stand-in. */
export async function connectThroughProxy(box, stack, connection, upstream) {
  const [install, start] = STACKS[stack].steps(connection);
  await runStep(box, install);
  const proxy = startStep(box, start, ["--port", "0", "--upstream", upstream]);
  const [greeting] = await once(createInterface(proxy.child.stdout), "line");
  const [, , variable, labelling] = STACKS[stack].steps({ ...connection, proxyUrl: /http:\S+/.exec(greeting)[0] });
  return { env: exportedBy([variable]), labelling: labelling.code, stop: proxy.stop };
}
