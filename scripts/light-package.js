import { execSync } from "node:child_process";
import { copyFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { forNode } from "./bundles.js";

const FOLDER = "dist/middleware";

/** Builds the middleware, the proxy and the importer into a folder that is also a package of its own, with no dependencies. */
export async function buildLightPackage() {
  await build({ ...forNode, entryPoints: ["sdk/index.ts"], outdir: FOLDER });
  await build({
    ...forNode,
    entryPoints: {
      proxy: "sdk/proxy/main.ts",
      import: "cli/light-import.ts",
      "dist/workers/reader": "workers/reader.ts",
    },
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    outdir: FOLDER,
    banner: { js: `#!/usr/bin/env node\n${forNode.banner.js}` },
  });
  const { version, license, type, engines } = JSON.parse(readFileSync("package.json", "utf8"));
  const manifest = {
    name: "advisor-ledger-sdk",
    description: "Advisor Ledger's SDK middleware, recording proxy and importer, without the dashboard",
    version,
    license,
    type,
    engines,
    peerDependencies: { "@anthropic-ai/sdk": ">=0.101.0" },
    peerDependenciesMeta: { "@anthropic-ai/sdk": { optional: true } },
    bin: { "advisor-ledger-proxy": "proxy.js", "advisor-ledger-import": "import.js" },
    exports: { types: "./index.d.ts", default: "./index.js" },
  };
  writeFileSync(`${FOLDER}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
  copyFileSync("LICENSE", `${FOLDER}/LICENSE`);
}

/** The server hands this file out, so that Connect's lines need nothing else. */
export function packLightPackage() {
  const printed = execSync(`npm pack ./${FOLDER} --silent --dry-run=false --json=false --pack-destination dist`, {
    encoding: "utf8",
  });
  renameSync(`dist/${printed.trim()}`, "dist/advisor-ledger-sdk.tgz");
}
