import { execSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The real clients live apart from the project's dependencies, in a folder that git ignores. */
export const CLIENTS = join(import.meta.dirname, "..", "..", ".clients");

const PACKAGES = [
  "@anthropic-ai/claude-code",
  "@anthropic-ai/sdk",
  "@anthropic-ai/vertex-sdk",
  "@anthropic-ai/bedrock-sdk",
  "ai",
  "@ai-sdk/anthropic",
  "@ai-sdk/otel",
  "@opentelemetry/api",
  "@opentelemetry/sdk-trace-node",
  "@opentelemetry/exporter-trace-otlp-http",
  "@opentelemetry/exporter-trace-otlp-proto",
  "@langchain/core",
  "@langchain/anthropic",
];

/** Takes the newest release that this Node can run, since the point is to catch what a new one changes. */
export function setup() {
  mkdirSync(CLIENTS, { recursive: true });
  const manifest = {
    private: true,
    type: "module",
    dependencies: Object.fromEntries(PACKAGES.map((name) => [name, "*"])),
    allowScripts: { "@anthropic-ai/claude-code": true },
  };
  writeFileSync(join(CLIENTS, "package.json"), JSON.stringify(manifest));
  rmSync(join(CLIENTS, "package-lock.json"), { force: true });
  execSync("npm update --no-audit --no-fund --loglevel=error && npm ls", { cwd: CLIENTS, stdio: "inherit" });
}
