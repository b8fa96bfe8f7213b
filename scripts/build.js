import { execFile, execSync } from "node:child_process";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { build } from "esbuild";
import { commandBundles } from "./bundles.js";
import { buildLightPackage, packLightPackage } from "./light-package.js";
import { BUILD_STAMP, sourceDigest } from "./sources.js";

const run = (command) => execSync(command, { stdio: "inherit", env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1" } });

const digest = sourceDigest();
rmSync("dist", { recursive: true, force: true });

await build(commandBundles());
await buildLightPackage();

// In a process of its own, so that it runs while the pages are built.
const schemas = promisify(execFile)(process.execPath, ["scripts/answer-schemas.js"]);

if (!process.argv.includes("--no-pages")) {
  run("tsc --project sdk");
  renameSync("dist/types/sdk/index.d.ts", "dist/middleware/index.d.ts");
  rmSync("dist/types", { recursive: true });
  run("next build");
}
packLightPackage();
await schemas;
if (!process.argv.includes("--no-pages")) writeFileSync(BUILD_STAMP, digest);
