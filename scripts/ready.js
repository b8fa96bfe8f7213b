// Installs and builds, each only when it is needed. It must run before anything is installed.
import { execSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { BUILD_STAMP, digestOf, hasStamp, sourceDigest } from "./sources.js";

const INSTALL_STAMP = "node_modules/.install-stamp";

// Standard output is left to the command that was asked for.
const run = (command) =>
  execSync(command, { stdio: ["ignore", 2, 2], env: { ...process.env, ADVISOR_LEDGER_INSTALLING: "1" } });

// This is also the `prepare` script, which the install below would start again.
if (!process.env.ADVISOR_LEDGER_INSTALLING) {
  const wanted = `${digestOf(["package-lock.json"])} ${process.versions.modules}`;
  const wasJustInstalled = ["install", "ci"].includes(process.env.npm_command) && existsSync("node_modules/esbuild");
  if (!wasJustInstalled && !hasStamp(INSTALL_STAMP, wanted)) {
    console.error("Installing. SQLite may have to compile, which takes a minute or two.");
    run("npm ci --include=dev --global=false --dry-run=false");
  }
  writeFileSync(INSTALL_STAMP, wanted);
  const buildsItself = ["prebuild", "predev"].includes(process.env.npm_lifecycle_event);
  if (!buildsItself && !hasStamp(BUILD_STAMP, sourceDigest())) run("npm run build");
}
