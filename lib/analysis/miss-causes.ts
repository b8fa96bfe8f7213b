import type { MissCause } from "@/lib/usage/row";

const SETTLE_FIRST =
  "Choose the effort, MCP servers and plugins before a session starts, and leave them as they are until it ends.";

/** Why a request missed the cache, in a reader's words, and what stops it in a program of one's own and in Claude Code. */
export const CAUSES: Record<MissCause, { name: string; remedy: string; inClaudeCode: string }> = {
  expired: {
    name: "The cache had expired",
    remedy:
      "The 1h TTL bridges pauses of up to an hour. After a longer one, a new conversation costs less than a long one resumed.",
    inClaudeCode:
      "After a pause of over an hour, /clear or /compact costs less than going on. Shorter pauses need a promptCacheTtl of 1h.",
  },
  never_cached: {
    name: "Caching was off",
    remedy: "Add cache_control at the top level of each request.",
    inClaudeCode: "Unset DISABLE_PROMPT_CACHING, and check that no gateway strips cache_control.",
  },
  model_changed: {
    name: "The model changed",
    remedy: "Each model has its own cache, so keep to one in a conversation.",
    inClaudeCode: "Use /model at the start of a session, or just after /clear.",
  },
  system_changed: {
    name: "The system prompt changed",
    remedy: "Move whatever varies, such as a time or a user's details, from the system prompt into the latest message.",
    inClaudeCode: SETTLE_FIRST,
  },
  tools_changed: {
    name: "The tools changed",
    remedy: "Send the same tools, in the same order, in every request of a conversation.",
    inClaudeCode: SETTLE_FIRST,
  },
  messages_changed: {
    name: "Earlier messages changed",
    remedy: "Only add to the history. Edit or clear old messages seldom, and many at once.",
    inClaudeCode: SETTLE_FIRST,
  },
  prefix_changed: {
    name: "The start of the prompt changed",
    remedy:
      "Keep the system prompt, tools, effort and earlier messages the same throughout a conversation. The response's diagnostics.cache_miss_reason, if you ask for it, names the part that changed.",
    inClaudeCode: SETTLE_FIRST,
  },
};
