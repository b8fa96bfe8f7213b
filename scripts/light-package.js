import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { forNode } from "./bundles.js";

const FOLDER = "dist/middleware";

/** Builds the middleware and the proxy into a folder that is also a package of its own, with no dependencies. */
export async function buildLightPackage() {
  await build({ ...forNode, entryPoints: ["sdk/index.ts"], outdir: FOLDER });
  await build({
    ...forNode,
    entryPoints: { proxy: "sdk/proxy/main.ts" },
    outdir: FOLDER,
    banner: { js: `#!/usr/bin/env node\n${forNode.banner.js}` },
  });
  const { version, license, type, engines } = JSON.parse(readFileSync("package.json", "utf8"));
  const manifest = {
    name: "advisor-ledger-sdk",
    description: "Advisor Ledger's SDK middleware and recording proxy, without the dashboard",
    version,
    license,
    type,
    engines,
    peerDependencies: { "@anthropic-ai/sdk": ">=0.101.0" },
    peerDependenciesMeta: { "@anthropic-ai/sdk": { optional: true } },
    bin: { "advisor-ledger-proxy": "proxy.js" },
    exports: { types: "./index.d.ts", default: "./index.js" },
  };
  writeFileSync(`${FOLDER}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
  copyFileSync("LICENSE", `${FOLDER}/LICENSE`);
}
