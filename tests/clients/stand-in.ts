// A loopback stand-in for the Messages API, which keeps its own account of what it served. Its counts are synthetic.
import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { callBlock, resultBlock, SECRET, sse } from "../support/logs";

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

/** The newest "DO=…" in the prompt says what to answer with. A tool's result gets a plain answer. */
function wishIn({ messages }) {
  const turn = JSON.stringify(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
  return turn.includes('"tool_result"') ? "answer" : [...turn.matchAll(/DO=(\w+)/g)].at(-1)?.[1];
}

function responseTo(request, serial) {
  const wish = wishIn(request);
  const offersAdvisor = request.tools?.some(({ name }) => name === "advisor");
  const stops = (offersAdvisor && { consult: ["end_turn"], overrun: ["end_turn", "max_tokens"] }[wish]) || [];
  const pass = () => ({ type: "message", ...usageOf([100 + serial, 2000, 400, 50 + serial]) });
  const iterations = [pass()];
  const content = [];
  for (const stop_reason of stops) {
    const id = newId();
    content.push(callBlock(id), resultBlock(id, { stop_reason }));
    iterations.push({ type: "advisor_message", model: ADVISOR, ...usageOf([9000 + serial, 0, 0, 1024]) }, pass());
  }
  content.push({ type: "text", text: SECRET });
  if (wish === "delegate") {
    const input = {
      description: "Ask",
      prompt: "DO=consult",
      subagent_type: "general-purpose",
      run_in_background: false,
    };
    content.push({ type: "tool_use", id: `toolu_${newId()}`, name: "Agent", input });
  }
  if (wish?.startsWith("mcp__"))
    content.push({ type: "tool_use", id: `toolu_${newId()}`, name: wish, input: { q: SECRET } });
  const passes = iterations.filter(({ type }) => type === "message");
  return {
    id: `msg_${newId()}`,
    type: "message",
    role: "assistant",
    model: EXECUTOR,
    content,
    stop_reason: content.at(-1).type === "tool_use" ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { ...usageOf(COUNTS.map((name) => sum(passes.map((one) => one[name])))), iterations },
  };
}

function blockEvents(block, index) {
  const [opening, delta] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }]
      : block.input
        ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }]
        : [];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...opening } },
    ...(delta ? [{ type: "content_block_delta", index, delta }] : []),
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
  const served = [];
  const { url } = await box.mock(({ url, headers, body }) => {
    if (url.pathname.endsWith("/count_tokens")) return { json: { input_tokens: 100 } };
    if (!/\/v1\/messages$|awPredict$|\/invoke$/.test(url.pathname)) return { status: 404 };
    const request = JSON.parse(body);
    const response = responseTo(request, served.length);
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
  return { url, served };
}
