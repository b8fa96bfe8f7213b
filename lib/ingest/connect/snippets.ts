// The lines that connect each stack to a server. The tests follow these very lines from an empty folder.

export const DEFAULT_PROXY_PORT = 8484;
const DEFAULT_PROXY_URL = `http://127.0.0.1:${DEFAULT_PROXY_PORT}`;

/** The middleware, the proxy and the importer, as the server hands them out. */
export const LIGHT_PACKAGE = "advisor-ledger-sdk.tgz";

export const USUAL_SENDER = "my-service";

export const SHELLS = {
  sh: {
    name: "macOS and Linux",
    word: (text: string) => (/^[\w./:@+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`),
    set: (name: string, value: string): string => `export ${name}=${SHELLS.sh.word(value)}`,
    curl: "curl",
    npm: "npm",
    npx: "npx",
    transcripts: `"\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/projects"`,
  },
  powershell: {
    name: "PowerShell",
    // PowerShell also ends a text at a curly quote.
    word: (text: string) => `'${text.replace(/['‘-‛]/g, "$&$&")}'`,
    set: (name: string, value: string): string => `$env:${name} = ${SHELLS.powershell.word(value)}`,
    // Without their endings, these are an alias and scripts that Windows refuses to run by default.
    curl: "curl.exe",
    npm: "npm.cmd",
    npx: "npx.cmd",
    transcripts: `"$(if ($env:CLAUDE_CONFIG_DIR) { $env:CLAUDE_CONFIG_DIR } else { "$HOME/.claude" })/projects"`,
  },
};

export type ShellId = keyof typeof SHELLS;

export interface Connection {
  serverUrl: string;
  /** Absent where the server needs none. */
  token?: string;
  sender?: string;
  shell?: ShellId;
  /** Where the proxy listens, if not at its default address. */
  proxyUrl?: string;
}

interface Step {
  instruction: string;
  code: string;
}

interface Stack {
  name: string;
  /** How it works, in a sentence or two. */
  about: string;
  steps(connection: Connection): Step[];
}

const step = (instruction: string, ...lines: string[]): Step => ({ instruction, code: lines.join("\n") });

const shellOf = ({ shell = "sh" }: Connection) => SHELLS[shell];

const tokenLines = (connection: Connection) =>
  connection.token ? [shellOf(connection).set("ADVISOR_LEDGER_TOKEN", connection.token)] : [];

function install(connection: Connection, where: string, more = ""): Step {
  const { curl, npm, word } = shellOf(connection);
  return step(
    `Install the package ${where}. It needs Node 20 or later, and no compiler.`,
    `${curl} -fO ${word(`${connection.serverUrl}/${LIGHT_PACKAGE}`)}`,
    `${npm} install --prefix . ./${LIGHT_PACKAGE}${more}`,
  );
}

/** `--no` keeps npx from fetching a stranger's package of that name where ours is not installed. */
function command(connection: Connection, name: "proxy" | "import") {
  const { npx, word } = shellOf(connection);
  const { serverUrl, sender = USUAL_SENDER } = connection;
  return `${npx} --no -- advisor-ledger-${name} --server ${word(serverUrl)} --sender ${word(sender)}`;
}

/** `labelling` shows how that client sends a header with one request. */
function throughProxy(name: string, variable: string, labelling: (header: string) => string, path = ""): Stack {
  return {
    name,
    about: "A small proxy passes each request on to Anthropic and reports its usage here, without any text.",
    steps: (connection) => [
      install(connection, "in any folder"),
      step(
        "Start the proxy there with your team's name, and leave it running.",
        ...tokenLines(connection),
        `${command(connection, "proxy")} --tag team=my-team`,
      ),
      step(
        "Start your service with this variable.",
        shellOf(connection).set(variable, (connection.proxyUrl ?? DEFAULT_PROXY_URL) + path),
      ),
      step(
        "To keep each conversation together, send its id with every request.",
        labelling('"x-advisor-ledger-conversation"'),
      ),
    ],
  };
}

const middlewareCode = ({ serverUrl, sender = USUAL_SENDER }: Connection) => `import Anthropic from "@anthropic-ai/sdk";
import { advisorLedger } from "advisor-ledger-sdk";

const ledger = advisorLedger({
  url: ${JSON.stringify(serverUrl)},
  sender: ${JSON.stringify(sender)},
  tags: { team: "my-team" },
});
const client = new Anthropic({ middleware: [ledger] });

// Give every request of one conversation the same id.
await ledger.with({ conversationId: "first-try" }, () =>
  client.beta.messages.create({
    model: "claude-sonnet-5-5",
    max_tokens: 1024,
    betas: ["advisor-tool-2026-03-01"],
    tools: [{ type: "advisor_20260301", name: "advisor", model: "claude-opus-5-5", max_tokens: 2048 }],
    messages: [{ role: "user", content: "Ask the advisor how to test a parser." }],
  }),
);

// Call this once, before your process ends. It sends what is still waiting.
await ledger.close();`;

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
export function limitLines(stack: StackId, connection: Connection): string {
  if (stack === "typescript")
    return `const ledger = advisorLedger({
  url: ${JSON.stringify(connection.serverUrl)},
  enforce: true, // Obey the budgets under Settings.
  maxAdvisorCalls: 5, // Then a conversation goes on without the advisor.
  maxConversationUsd: 20, // Then its next request is refused.
});`;
  const proxy = `${command(connection, "proxy")} --enforce --max-advisor-calls 5 --max-conversation-usd 20`;
  if (!stack.startsWith("claude_code")) return proxy;
  const before = stack === "claude_code_fleet" ? [install(connection, "").code] : [];
  return [
    ...before,
    proxy,
    "# Then, in another terminal:",
    shellOf(connection).set("ANTHROPIC_BASE_URL", DEFAULT_PROXY_URL),
    "claude",
  ].join("\n");
}

export const STACKS = {
  typescript: {
    name: "TypeScript",
    about: "The middleware reports each response's usage here, without any text. It never delays or fails a request.",
    steps: (connection): Step[] => [
      install(connection, "in your project", " @anthropic-ai/sdk"),
      step(
        "Add the middleware to your client, with your team's name. To try it first, save this as try.mjs.",
        middlewareCode(connection),
      ),
      step("Run it, with ANTHROPIC_API_KEY set as usual.", ...tokenLines(connection), "node try.mjs"),
    ],
  },
  python: throughProxy(
    "Python or anything else",
    "ANTHROPIC_BASE_URL",
    (header) => `client.beta.messages.create(..., extra_headers={${header}: conversation_id})`,
  ),
  // The AI SDK's base URL includes the API's version.
  ai_sdk: throughProxy(
    "AI SDK",
    "ANTHROPIC_BASE_URL",
    (header) => `await generateText({ ...options, headers: { ${header}: conversationId } });`,
    "/v1",
  ),
  langchain: throughProxy(
    "LangChain",
    "ANTHROPIC_BASE_URL",
    (header) => `await model.invoke(messages, { headers: { ${header}: conversationId } });`,
  ),
  litellm: throughProxy(
    "LiteLLM",
    "ANTHROPIC_API_BASE",
    (header) => `litellm.completion(..., extra_headers={${header}: conversation_id})`,
  ),
  claude_code: {
    name: "Claude Code on one laptop",
    about:
      "Claude Code's transcripts show every advisor call. It deletes them after 30 days, but what was sent here stays.",
    steps: (connection) => [
      install(connection, "in any folder of the laptop"),
      step(
        "Run this there. It sends the history and then follows new sessions, without any of their text.",
        ...tokenLines(connection),
        `${command(connection, "import")} --watch ${shellOf(connection).transcripts}`,
      ),
    ],
  },
  claude_code_fleet: {
    name: "Claude Code fleet",
    about:
      "Claude Code reports each request's cost and person through OpenTelemetry, with nothing to install. The cost includes the advisor, but only transcripts show its share.",
    steps: (connection): Step[] => [
      step(
        "Add this to the managed-settings.json that you hand out to the laptops. It takes effect when Claude Code next starts.",
        managedSettings(connection),
      ),
    ],
  },
} satisfies Record<string, Stack>;

export type StackId = keyof typeof STACKS;
