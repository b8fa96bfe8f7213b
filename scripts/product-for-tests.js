import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const FOLDER = resolve("node_modules/.cache/advisor-ledger-modules");

function modulesThatTestsImport() {
  const files = readdirSync("tests", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const text = files.map((name) => readFileSync(join("tests", name), "utf8")).join("\n");
  return new Set(Array.from(text.matchAll(/from "@\/([^"]+)"/g), ([, path]) => path));
}

/**
 * Vitest turns every use of an import into a call, which halves the speed of the product's inner loops. So the source
 * is compiled for Node to load by itself. This returns the alias that leads the tests' imports there.
 */
export async function compileProductForTests() {
  await build({
    entryPoints: [...modulesThatTestsImport()].map((path) => ({ in: `./${path}`, out: path })),
    outdir: FOLDER,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    sourcemap: true,
    logLevel: "warning",
  });
  return [{ find: /^@\/(.*)$/, replacement: `${FOLDER}/$1.mjs` }];
}
