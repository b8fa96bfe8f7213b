// Serves the working tree. Next reloads the pages in place, and a change to the server's code starts the server again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { context } from "esbuild";
import { commandBundles } from "./bundles.js";

// Code under way must not migrate the store that its author really uses.
process.env.ADVISOR_LEDGER_DATA ||= ".dev-data";

const PROGRAMS = [
  ["--enable-source-maps", "bin/advisor-ledger.js", "serve", ...process.argv.slice(2)],
  ["scripts/answer-schemas.js"],
];
let running = [];

// Next holds the process open past a gentle stop, and the store loses nothing to a kill.
const stop = () => Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));

/** After a build that failed, the last server goes on, and esbuild has said why. */
async function restart({ errors }) {
  if (errors.length > 0) return;
  await stop();
  running = PROGRAMS.map((args) => spawn(process.execPath, args, { stdio: "inherit" }));
}

// The build's stamp goes too, so the next `npm start` or `npm test` builds afresh.
rmSync("dist", { recursive: true, force: true });
const bundler = await context({
  ...commandBundles({ isDev: true }),
  plugins: [{ name: "restart", setup: (build) => build.onEnd(restart) }],
});
await bundler.watch();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bundler.dispose().then(stop));
