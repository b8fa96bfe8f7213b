export const DEFAULT_PROXY_PORT = 8484;
const DEFAULT_PROXY_URL = `http://127.0.0.1:${DEFAULT_PROXY_PORT}`;

export interface Connection {
  serverUrl: string;
  /** Absent where the server needs none. */
  token?: string;
  /** Where the proxy listens, if not at its default address. */
  proxyUrl?: string;
}

export interface Step {
  instruction: string;
  language: "sh" | "js";
  code: string;
}

interface Stack {
  name: string;
  steps(connection: Connection): Step[];
}

const shellWord = (text: string) => (/^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

const tokenLines = (token?: string) => (token ? [`export ADVISOR_LEDGER_TOKEN=${shellWord(token)}`] : []);

const inShell = (instruction: string, ...lines: string[]): Step => ({
  instruction,
  language: "sh",
  code: lines.join("\n"),
});

function throughProxy(name: string, variable: string, path = ""): Stack {
  return {
    name,
    steps: ({ serverUrl, token, proxyUrl = DEFAULT_PROXY_URL }) => [
      inShell(
        "Start the proxy beside your service, and leave it running.",
        ...tokenLines(token),
        `advisor-ledger proxy --server ${shellWord(serverUrl)}`,
      ),
      inShell("Start your service with this variable.", `export ${variable}=${shellWord(proxyUrl + path)}`),
    ],
  };
}

const middlewareCode = (serverUrl: string) => `import Anthropic from "@anthropic-ai/sdk";
import { advisorLedger } from "advisor-ledger/middleware";

const ledger = advisorLedger({ url: ${JSON.stringify(serverUrl)} });
const client = new Anthropic({ middleware: [ledger] });`;

/** The lines that connect each stack to a server. The tests run these very lines. */
export const STACKS = {
  typescript: {
    name: "TypeScript",
    steps: ({ serverUrl, token }): Step[] => [
      { instruction: "Add the middleware to your client.", language: "js", code: middlewareCode(serverUrl) },
      ...tokenLines(token).map((line) => inShell("Start your service with this variable.", line)),
    ],
  },
  python: throughProxy("Python or anything else", "ANTHROPIC_BASE_URL"),
  // The AI SDK's base URL includes the API's version.
  ai_sdk: throughProxy("AI SDK", "ANTHROPIC_BASE_URL", "/v1"),
  langchain: throughProxy("LangChain", "ANTHROPIC_BASE_URL"),
  litellm: throughProxy("LiteLLM", "ANTHROPIC_API_BASE"),
  claude_code: {
    name: "Claude Code on one laptop",
    steps: ({ serverUrl, token }) => [
      inShell(
        "Run this on the laptop. It sends the history and then follows new sessions, without any of their text.",
        ...tokenLines(token),
        `advisor-ledger import "\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/projects" --watch --server ${shellWord(serverUrl)}`,
      ),
    ],
  },
} satisfies Record<string, Stack>;
