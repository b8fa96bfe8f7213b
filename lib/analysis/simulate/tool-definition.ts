import { groupBy } from "@/lib/collections";
import type { AdvisorOptions } from "@/lib/usage/record";
import type { Call } from "./conversation";

export interface ToolSettings extends AdvisorOptions {
  model: string;
}

/** The advisor tool as a request takes it, ready to copy. */
export function toolDefinition({ model, max_tokens, max_uses, caching }: ToolSettings): string {
  const ephemeral = caching && { type: "ephemeral", ttl: caching };
  return JSON.stringify(
    { type: "advisor_20260301", name: "advisor", model, max_tokens, max_uses, caching: ephemeral },
    null,
    2,
  );
}

/** The latest settings of the most used advisor, so that a copied definition changes one thing only. */
export function currentSettings(calls: Call[]): ToolSettings {
  const [mostUsed] = [...groupBy(calls, (call) => call.model).values()].sort((a, b) => b.length - a.length);
  const latest = mostUsed?.reduce((last, call) => ((call.at ?? 0) >= (last.at ?? 0) ? call : last));
  return { model: latest?.model ?? "claude-opus-5-5", ...latest?.labels.options };
}
