import type { AdvisorOptions } from "@/lib/usage/record";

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
