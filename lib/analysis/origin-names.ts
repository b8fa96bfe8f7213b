import type { PromptOrigin } from "@/lib/analysis/replay";
import { counted, dollars } from "@/lib/format";

export type Origin = PromptOrigin | "output" | "other";

export const ORIGINS: Record<Origin, { name: string; about: string }> = {
  start: { name: "The start", about: "System prompt, tool definitions and first message" },
  summary: { name: "Summaries", about: "What a compaction left" },
  user: { name: "Users' messages", about: "With whatever the client adds to them" },
  own_output: { name: "The model's own output", about: "Its text, thinking and tool calls, sent back as prompt" },
  advice: { name: "Advice", about: "Sent back as prompt" },
  tool: { name: "Tools' results", about: "Of tools that the logs do not name" },
  output: { name: "Output", about: "Paid once, when it is written" },
  other: { name: "Other", about: "Compactions, searches, and requests whose prompt the logs do not show" },
};

export const originName = ({ origin, tool }: { origin: Origin; tool: string | null }) =>
  tool ? `Results of ${tool}` : ORIGINS[origin].name;

type Lacks = Record<"unnamed_tools_usd" | "hidden_mcp_tools_usd" | "unsplit_usd", string> & {
  unpriced_requests: number;
};

/** What the logs do not show, and how to get it. */
export const lacksOfContext = ({ unnamed_tools_usd, hidden_mcp_tools_usd, unsplit_usd, unpriced_requests }: Lacks) =>
  [
    unnamed_tools_usd !== "0" &&
      `${dollars(unnamed_tools_usd)} went on tools with no name. Import older logs again, and log each response's content.`,
    hidden_mcp_tools_usd !== "0" &&
      `Claude Code's events hide which MCP tools cost ${dollars(hidden_mcp_tools_usd)}. Set OTEL_LOG_TOOL_NAMES=1, which sends no inputs.`,
    unsplit_usd !== "0" &&
      `${dollars(unsplit_usd)} is under Other, since its logs sum several prompts. Transcripts, the middleware and the proxy show each one.`,
    unpriced_requests > 0 && `This leaves out ${counted(unpriced_requests, "request")} on models with no price.`,
  ].filter((line) => typeof line === "string");
