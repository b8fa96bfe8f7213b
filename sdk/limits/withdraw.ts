// What a request says of the advisor, and the same request without it. docs/limits.md lists the API's rules.

import { parse, stringify } from "lossless-json";
import { type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import { LISTED_BY_ID } from "@/lib/usage/pricing/list-prices";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";

/** A body to send in place of the client's, and a beta to add to its header. */
export interface Edit {
  body: string;
  beta?: string;
}

const isAdvisor = ({ type }: JsonObject) => textOf(type).startsWith("advisor_");

/** A `tool_addition` or a `tool_removal` that names the advisor or defines it. */
function changesAdvisor({ type, tool }: JsonObject) {
  if (type !== "tool_addition" && type !== "tool_removal") return false;
  const { type: form, name, definition } = objectOf(tool);
  return isAdvisor(objectOf(definition)) || (form === "tool_reference" && name === "advisor");
}

export interface AdvisorUse {
  isOffered: boolean;
  /** The model, where the request defines the tool. */
  model: string | undefined;
  hasHistory: boolean;
  /** The calls in its history that did not fail. */
  calls: number;
  hasPendingCall: boolean;
  hasThinking: boolean;
  /** A compaction block records the tool, and must go back as it came. */
  isInSummary: boolean;
}

function unansweredIn(blocks: JsonObject[]) {
  const answered = new Set(blocks.map((block) => block.tool_use_id));
  return blocks.filter(({ type, name, id }) => type === "server_tool_use" && name === "advisor" && !answered.has(id));
}

/**
 * A call is pending if it is in the last answer, with no text or thinking after it. Any other unanswered call had its
 * result dropped by the client, as LangChain does.
 */
function isPending(call: JsonObject, history: JsonObject[]) {
  const last = objectsOf(history.findLast(({ role }) => role === "assistant")?.content);
  return (
    last.includes(call) && !last.slice(last.indexOf(call)).some(({ type }) => type === "text" || type === "thinking")
  );
}

export function advisorUseIn({ tools, messages }: JsonObject): AdvisorUse {
  const history = objectsOf(messages);
  const blocks = history.flatMap(({ content }) => objectsOf(content));
  const results = blocks.filter(({ type }) => type === "advisor_tool_result");
  const unanswered = unansweredIn(blocks);
  const inline = blocks.filter(changesAdvisor).map(({ tool }) => objectOf(objectOf(tool).definition));
  const definition = [...objectsOf(tools), ...inline].findLast(isAdvisor);
  const isInSummary = blocks.some((block) => objectsOf(block.tool_changes).some(changesAdvisor));
  return {
    isOffered: definition !== undefined || isInSummary,
    model: textOf(definition?.model) || undefined,
    hasHistory: history.some(({ role }) => role === "assistant"),
    calls:
      unanswered.length +
      results.filter(({ content }) => objectOf(content).type !== "advisor_tool_result_error").length,
    hasPendingCall: unanswered.some((call) => isPending(call, history)),
    hasThinking: blocks.some(({ type }) => type === "thinking" || type === "redacted_thinking"),
    isInSummary,
  };
}

/** The API refuses `block_binding` under these kinds of thinking. */
export const canDropThinking = ({ thinking }: JsonObject) =>
  !["disabled", "between_tools"].includes(textOf(objectOf(thinking).type));

/** Before version 5, a request with no `thinking` field does not think, and asking for `drop_block` would turn that on. */
export const isThinkingOffByDefault = ({ thinking }: JsonObject, model = "") =>
  !thinking && (LISTED_BY_ID.get(model)?.version ?? Infinity) < 5;

/**
 * Whether the tool can leave this request, and every later one. `wasNeverOffered` is true of a conversation that has
 * gone without it from its first request, where nothing in the history depends on it.
 */
export function canWithdraw(request: JsonObject, use: AdvisorUse, wasNeverOffered: boolean): boolean {
  const others = objectsOf(request.tools).filter((tool) => !isAdvisor(tool));
  // The API wants one tool that is not deferred.
  if (use.hasPendingCall || use.isInSummary || (others.length > 0 && others.every((tool) => tool.defer_loading)))
    return false;
  if (wasNeverOffered) return true;
  if (request.thread) return false;
  // `between_tools` produces thinking but forbids `drop_block`, so a later request could be refused.
  return canDropThinking(request) || (!use.hasThinking && objectOf(request.thinking).type === "disabled");
}

function removeAdvisor(request: JsonObject) {
  const tools = objectsOf(request.tools);
  const others = tools.filter((tool) => !isAdvisor(tool));
  const breakpoint = tools.find(isAdvisor)?.cache_control;
  const last = others.findLast((tool) => !tool.defer_loading);
  if (breakpoint && last) last.cache_control ??= breakpoint;
  request.tools = others.length > 0 ? others : undefined;
  if (others.length === 0 || objectOf(request.tool_choice).name === "advisor") request.tool_choice = undefined;
  // Without its tool, a call that has no result would pass for a pending one.
  const unanswered = unansweredIn(objectsOf(request.messages).flatMap(({ content }) => objectsOf(content)));
  const goes = (block: JsonObject) => changesAdvisor(block) || unanswered.includes(block);
  request.messages = objectsOf(request.messages).flatMap((message) => {
    if (!objectsOf(message.content).some(goes)) return message;
    const content = objectsOf(message.content).filter((block) => !goes(block));
    const moved = objectsOf(message.content).findLast((block) => goes(block) && block.cache_control);
    if (moved && content.length > 0) (content.at(-1) as JsonObject).cache_control ??= moved.cache_control;
    return content.length > 0 || Object.keys(message).length > 2 ? { ...message, content } : [];
  });
}

/** Numbers keep their digits, since a tool's input in the history may hold an id that no float can. */
export function edited(text: string, changes: { withdraws: boolean; dropsThinking: boolean }): Edit {
  const request = parse(text) as JsonObject;
  if (changes.withdraws) removeAdvisor(request);
  if (!changes.dropsThinking) return { body: stringify(request) as string };
  const thinking = objectOf(request.thinking);
  const block_binding = { ...objectOf(thinking.block_binding), prefix_mismatch_behavior: "drop_block" };
  request.thinking = { type: "adaptive", ...thinking, block_binding };
  return { body: stringify(request) as string, beta: BINDING_BETA };
}

export const withBeta = (header: string | null | undefined, beta: string) =>
  [...new Set([...(header?.split(/\s*,\s*/) ?? []), beta])].filter(Boolean).join();
