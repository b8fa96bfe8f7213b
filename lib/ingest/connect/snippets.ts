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
  language: "sh" | "js" | "json";
  code: string;
}

interface Stack {
  name: string;
  /** How it works, in a sentence or two. */
  about: string;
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
    about:
      "A small proxy passes each request on to Anthropic and reports its usage here, without any text. Your code does not change.",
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

/** Only the variables of the logs are set, so that metrics which go elsewhere keep going there, without the token. */
function managedSettings({ serverUrl, token }: Connection): string {
  const env = {
    CLAUDE_CODE_ENABLE_TELEMETRY: "1",
    OTEL_LOGS_EXPORTER: "otlp",
    OTEL_LOG_TOOL_NAMES: "1",
    OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${serverUrl}/api/otlp/v1/logs`,
    OTEL_EXPORTER_OTLP_LOGS_HEADERS: token && `Authorization=Bearer ${token}`,
  };
  return JSON.stringify({ env }, null, 2);
}

/** The same connection with every kind of limit. */
export function limitLines(stack: StackId, serverUrl: string): string {
  if (stack === "typescript")
    return `const ledger = advisorLedger({
  url: ${JSON.stringify(serverUrl)},
  enforce: true, // Obey the budgets under Settings.
  maxAdvisorCalls: 5, // Then a conversation goes on without the advisor.
  maxConversationUsd: 20, // Then its next request is refused.
});`;
  const command = `advisor-ledger proxy --server ${shellWord(serverUrl)} --enforce --max-advisor-calls 5 --max-conversation-usd 20`;
  return stack.startsWith("claude_code") ? `${command}\nANTHROPIC_BASE_URL=${DEFAULT_PROXY_URL} claude` : command;
}

/** The lines that connect each stack to a server. The tests run these very lines. */
export const STACKS = {
  typescript: {
    name: "TypeScript",
    about: "The middleware reports each response's usage here, without any text. It never delays or fails a request.",
    steps: ({ serverUrl, token }): Step[] => [
      {
        instruction: "Add the middleware to your client. It needs @anthropic-ai/sdk 0.101 or later.",
        language: "js",
        code: middlewareCode(serverUrl),
      },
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
    about:
      "Claude Code's transcripts show every advisor call. It deletes them after 30 days, but what was sent here stays.",
    steps: ({ serverUrl, token }) => [
      inShell(
        "Run this on the laptop. It sends the history and then follows new sessions, without any of their text.",
        ...tokenLines(token),
        `advisor-ledger import "\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/projects" --watch --server ${shellWord(serverUrl)}`,
      ),
    ],
  },
  claude_code_fleet: {
    name: "Claude Code fleet",
    about:
      "Claude Code reports each request's cost and person through OpenTelemetry, with nothing to install. The cost includes the advisor, but only transcripts show its share.",
    steps: (connection): Step[] => [
      {
        instruction:
          "Add this to the managed-settings.json that you hand out to the laptops. It takes effect when Claude Code next starts.",
        language: "json",
        code: managedSettings(connection),
      },
    ],
  },
} satisfies Record<string, Stack>;

export type StackId = keyof typeof STACKS;
