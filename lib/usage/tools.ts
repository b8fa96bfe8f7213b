import type { LogRecord } from "./record";

/** Stands for the tool of a response that stopped for one which its log does not show. */
export const UNNAMED_TOOL = "";

/** What Claude Code's events call every MCP tool, unless they are set to name them. */
export const HIDDEN_MCP_TOOL = "mcp_tool";

export const DEFAULT_WRITE_TOOLS = [
  "Write",
  "Edit",
  "MultiEdit",
  "NotebookEdit",
  "write_file",
  "edit_file",
  "apply_patch",
];

/** One name for each call that the log shows. */
export const toolNamesIn = ({ tools }: LogRecord) => tools?.map(([, name]) => name).sort();

export const toolsCalledBy = (record: LogRecord): string[] | undefined =>
  toolNamesIn(record) ?? (record.stop_reason === "tool_use" ? [UNNAMED_TOOL] : undefined);

/** Claude Code names an MCP server's tools mcp__SERVER__TOOL. */
export const serverOf = (tool: string): string | null => /^mcp__(.+?)__./.exec(tool)?.[1] ?? null;

/** Whose results they are, as in "results of the MCP server tickets". */
export function resultsName(tool: string): string {
  const server = serverOf(tool);
  return server ? `the MCP server ${server}` : tool === HIDDEN_MCP_TOOL ? "MCP tools" : tool;
}
