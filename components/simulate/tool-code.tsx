import { Code } from "@/components/ui/code";
import { type ToolSettings, toolDefinition } from "@/lib/analysis/simulate/tool-definition";

/** Claude Code and Managed Agents have no tool to define, and so get none. */
export function ToolCode({ tool, workload }: { tool: ToolSettings; workload: string | null }) {
  if (!workload) return null;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <span className="text-xs text-muted wrap-anywhere">The advisor tool of {workload}, with this change</span>
      <Code label="the tool definition">{toolDefinition(tool)}</Code>
    </div>
  );
}
