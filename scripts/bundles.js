export const forNode = {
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

/** The command and its threads. One file loads much faster than hundreds, and a report's time is mostly start-up. */
export const commandBundles = ({ isDev = false } = {}) => ({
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
  sourcemap: isDev,
  // Settled by the build, so that no variable can put an installed server into development mode.
  define: { "process.env.IS_DEV_BUILD": JSON.stringify(isDev ? "yes" : "") },
});
