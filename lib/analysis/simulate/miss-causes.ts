import type { MissCause } from "@/lib/usage/row";

/** Why a request missed the cache, in a reader's words, and what stops it. */
export const CAUSES: Record<MissCause, { name: string; remedy: string }> = {
  expired: {
    name: "The cache had expired",
    remedy:
      "The 1h TTL bridges pauses of up to an hour. After a longer one, a new conversation costs less than a long one resumed.",
  },
  never_cached: { name: "Caching was off", remedy: "Add cache_control at the top level of each request." },
  model_changed: {
    name: "The model changed",
    remedy: "Each model has its own cache, so keep to one in a conversation.",
  },
  system_changed: {
    name: "The system prompt changed",
    remedy: "Move whatever varies, such as a time or a user's details, from the system prompt into the latest message.",
  },
  tools_changed: {
    name: "The tools changed",
    remedy: "Send the same tools, in the same order, in every request of a conversation.",
  },
  messages_changed: {
    name: "Earlier messages changed",
    remedy: "Only add to the history. Edit or clear old messages seldom, and many at once.",
  },
  prefix_changed: {
    name: "The start of the prompt changed",
    remedy:
      "Keep the system prompt, tools, effort and earlier messages the same throughout a conversation. The response's diagnostics.cache_miss_reason, if you ask for it, names the part that changed.",
  },
};
