import { CaptionedCode } from "@/components/ui/code";
import { type ToolSettings, toolDefinition } from "@/lib/analysis/simulate/tool-definition";

/** Claude Code and Managed Agents have no tool to define, and so get none. */
export function ToolCode({ tool, workload }: { tool: ToolSettings; workload: string | null }) {
  if (!workload) return null;
  return (
    <CaptionedCode caption={`Tool definition for ${workload}`} label="the tool definition">
      {toolDefinition(tool)}
    </CaptionedCode>
  );
}
