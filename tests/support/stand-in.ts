// A loopback stand-in for the Messages API, which keeps its own account of what it served. Its counts are synthetic.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { callBlock, resultBlock, SECRET, sse } from "./logs";

export const EXECUTOR = "claude-sonnet-5-5";
export const ADVISOR = "claude-opus-5-5";

/** Cents for a million tokens of input, cache reads, cache writes and output. */
const RATES = { message: [200, 10, 250, 1000], advisor_message: [400, 20, 500, 2000] };
const COUNTS = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];

const newId = () => randomUUID().replaceAll("-", "");
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const usageOf = (tokens) => ({
  ...Object.fromEntries(COUNTS.map((name, index) => [name, tokens[index]])),
  cache_creation: { ephemeral_5m_input_tokens: tokens[2], ephemeral_1h_input_tokens: 0 },
});

const blocksOf = (messages) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const isAdvisorTool = (tool) => tool?.type?.startsWith("advisor_");

const offersAdvisor = ({ tools = [], messages }) =>
  tools.some(isAdvisorTool) || blocksOf(messages).some((block) => isAdvisorTool(block.tool?.definition));

/** Thinking is bound to whether the advisor was among the tools when it was made. */
const signatureFor = (request) => `made-${offersAdvisor(request) ? "with" : "without"}-the-advisor`;

/** Why the API would refuse a request, by the rules that Anthropic's docs give for withdrawing the advisor. */
export function faultIn(request, betas, threads = new Map()) {
  const { messages, tools = [], thinking, thread, tool_choice } = request;
  const blocks = blocksOf(messages);
  const calls = blocks.filter(({ type, name }) => type === "server_tool_use" && name === "advisor");
  const isPending = ({ id }) => !blocks.some((block) => block.tool_use_id === id);
  const isDefined = (name) =>
    [...tools, ...blocks.map((block) => block.tool?.definition)].some((tool) => tool?.name === name);
  const drops = thinking?.block_binding?.prefix_mismatch_behavior === "drop_block";
  const faults = {
    "the advisor's beta header is missing":
      (offersAdvisor(request) || calls.length > 0) && !betas.includes("advisor-tool-2026-03-01"),
    "a call is pending": calls.some(isPending) && !offersAdvisor(request),
    "thinking is stale":
      !drops && blocks.some(({ type, signature }) => type === "thinking" && signature !== signatureFor(request)),
    "block_binding needs its beta": thinking?.block_binding && !betas.includes("thinking-binding-controls-2026-08-01"),
    "this thinking takes no block_binding":
      thinking?.block_binding && ["disabled", "between_tools"].includes(thinking.type),
    "a thread's tools cannot change":
      thread?.type === "continue" &&
      request.tools &&
      !isDeepStrictEqual(threads.get(thread.previous_message_id).tools, tools),
    "a tool_addition names no tool": blocks.some(
      ({ type, tool }) => type === "tool_addition" && tool.type === "tool_reference" && !isDefined(tool.name),
    ),
    "tool_choice names no tool":
      tool_choice && (tools.length === 0 || (tool_choice.name && !isDefined(tool_choice.name))),
    "a message is empty": messages.some(({ content, output_config }) => content.length === 0 && !output_config),
  };
  return Object.keys(faults).find((fault) => faults[fault]);
}

/**
 * The newest "DO=…" in the prompt says what to answer with, and a tool's result gets a plain answer. After "LOOP=n" it
 * thinks, consults and calls the client's tool, until it has answered n times.
 */
function wishIn({ messages }) {
  const turns = /LOOP=(\d+)/.exec(JSON.stringify(messages))?.[1];
  if (turns) return messages.filter(({ role }) => role === "assistant").length + 1 < Number(turns) ? "loop" : "consult";
  const turn = JSON.stringify(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
  return turn.includes('"tool_result"') ? "answer" : [...turn.matchAll(/DO=(\w+)/g)].at(-1)?.[1];
}

const ADVICE_OF = { consult: ["end_turn"], loop: ["end_turn"], overrun: ["end_turn", "max_tokens"] };
const DELEGATION = {
  description: "Ask",
  prompt: "DO=consult",
  subagent_type: "general-purpose",
  run_in_background: false,
};

function toolCallFor(wish, { tools = [] }) {
  if (wish === "delegate") return { name: "Agent", input: DELEGATION };
  if (wish?.startsWith("mcp__")) return { name: wish, input: wish.startsWith("mcp__ledger") ? {} : { q: SECRET } };
  if (wish !== "loop") return undefined;
  return tools.some(({ name }) => name === "Bash")
    ? { name: "Bash", input: { command: "echo" } }
    : { name: "step", input: {} };
}

function responseTo(request, serial) {
  const wish = wishIn(request);
  const pass = () => ({ type: "message", ...usageOf([100 + serial, 2000, 400, 50 + serial]) });
  const iterations = [pass()];
  const thinks = wish === "loop" && request.thinking?.type !== "disabled";
  const content = thinks ? [{ type: "thinking", thinking: SECRET, signature: signatureFor(request) }] : [];
  for (const stop_reason of (offersAdvisor(request) && ADVICE_OF[wish]) || []) {
    const id = newId();
    content.push(callBlock(id), resultBlock(id, { stop_reason }));
    iterations.push({ type: "advisor_message", model: ADVISOR, ...usageOf([9000 + serial, 0, 0, 1024]) }, pass());
  }
  const call = toolCallFor(wish, request);
  content.push(
    { type: "text", text: SECRET },
    ...(call ? [{ type: "tool_use", id: `toolu_${newId()}`, ...call }] : []),
  );
  const passes = iterations.filter(({ type }) => type === "message");
  return {
    id: `msg_${newId()}`,
    type: "message",
    role: "assistant",
    model: EXECUTOR,
    content,
    stop_reason: call ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { ...usageOf(COUNTS.map((name) => sum(passes.map((one) => one[name])))), iterations },
  };
}

function deltasOf({ type, text, thinking, signature, input }) {
  if (type === "text") return [{ text: "" }, { type: "text_delta", text }];
  if (type === "thinking")
    return [
      { thinking: "", signature: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ];
  return input ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }] : [];
}

function blockEvents(block, index) {
  const [opening, ...deltas] = deltasOf(block);
  return [
    { type: "content_block_start", index, content_block: { ...block, ...opening } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function eventsOf({ content, stop_reason, usage, ...head }) {
  const { type: _, ...opening } = usage.iterations[0];
  return [
    {
      type: "message_start",
      message: { ...head, content: [], stop_reason: null, usage: { ...opening, output_tokens: 1 } },
    },
    ...content.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
    { type: "message_stop" },
  ];
}

/** What the ledger must show for these responses. */
export function totalServed(responses) {
  const iterations = responses.flatMap(({ usage }) => usage.iterations);
  const millionthsOfCents = sum(iterations.flatMap((one) => COUNTS.map((name, at) => one[name] * RATES[one.type][at])));
  const results = responses.flatMap(({ content }) => content.filter(({ type }) => type === "advisor_tool_result"));
  return {
    cost_usd: String(millionthsOfCents / 1e8),
    responses: responses.length,
    advisor_calls: results.length,
    truncated_calls: results.filter(({ content }) => content.stop_reason === "max_tokens").length,
  };
}

/** The same without how the calls ended, which some frameworks' own output leaves out. */
export function costServed(responses) {
  const { truncated_calls: _, ...rest } = totalServed(responses);
  return rest;
}

export async function standIn(box) {
  const [served, requests, refused, threads] = [[], [], [], new Map()];
  const { url } = await box.mock(({ url, headers, body }) => {
    if (url.pathname.endsWith("/count_tokens")) return { json: { input_tokens: 100 } };
    if (!/\/v1\/messages$|awPredict$|\/invoke$/.test(url.pathname)) return { status: 404 };
    const sent = JSON.parse(body);
    const held = threads.get(sent.thread?.previous_message_id);
    const request = held ? { tools: held.tools, ...sent, messages: [...held.messages, ...sent.messages] } : sent;
    requests.push({ request, body, headers, hasAdvisor: offersAdvisor(request) });
    const message = faultIn(request, `${headers["anthropic-beta"]} ${request.anthropic_beta}`, threads);
    if (message && refused.push(message))
      return { status: 400, json: { type: "error", error: { type: "invalid_request_error", message } } };
    const response = responseTo(request, served.length);
    const messages = [...request.messages, { role: "assistant", content: response.content }];
    if (request.thread) threads.set(response.id, { tools: request.tools, messages });
    served.push(response);
    const text = request.stream ? sse(eventsOf(response)) : JSON.stringify(response);
    const isZipped = headers["accept-encoding"]?.includes("gzip");
    return {
      headers: {
        "request-id": `req_${newId()}`,
        "content-type": request.stream ? "text/event-stream" : "application/json",
        ...(isZipped && { "content-encoding": "gzip" }),
      },
      text: isZipped ? gzipSync(text) : text,
    };
  });
  return { url, served, requests, refused };
}
