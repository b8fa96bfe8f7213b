import { execFile, execSync } from "node:child_process";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { build } from "esbuild";
import { buildLightPackage } from "./light-package.js";
import { BUILD_STAMP, sourceDigest } from "./sources.js";

const run = (command) => execSync(command, { stdio: "inherit", env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1" } });

const forNode = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
  minifyWhitespace: true,
  minifySyntax: true,
  // The CommonJS packages in a bundle still call require.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
};

const digest = sourceDigest();
rmSync("dist", { recursive: true, force: true });

// One file loads much faster than the hundreds that it is made of, and a report's time is mostly start-up.
await build({
  ...forNode,
  entryPoints: {
    cli: "cli/main.ts",
    bench: "bench/main.ts",
    "workers/reader": "workers/reader.ts",
    "workers/writer": "workers/writer.ts",
    "workers/analyst": "workers/analyst.ts",
    "workers/watcher": "workers/watcher.ts",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  external: ["better-sqlite3", "next", "@anthropic-ai/sdk"],
});
await buildLightPackage(forNode);

// In a process of its own, so that it runs while the pages are built.
const schemas = promisify(execFile)(process.execPath, ["scripts/answer-schemas.js"]);

if (!process.argv.includes("--no-pages")) {
  run("tsc --project sdk");
  renameSync("dist/types/sdk/index.d.ts", "dist/middleware/index.d.ts");
  rmSync("dist/types", { recursive: true });
  run("next build");
  await schemas;
  writeFileSync(BUILD_STAMP, digest);
}
await schemas;
