// Builders of synthetic log records. The default pair costs $2 and $10 for the executor, and $5 and $25 for the advisor.

const EXECUTOR = "claude-sonnet-5";
const ADVISOR = "claude-opus-5";
export const SECRET = "TEXT-THAT-MUST-NEVER-BE-KEPT";

export const counts = (input = 0, output = 0, more = {}) => ({ input_tokens: input, output_tokens: output, ...more });

const minutesIn = (minutes) => new Date(Date.UTC(2026, 10, 2, 10) + minutes * 60_000).toISOString();

export function message(id, usage = counts(1000, 100), more = {}) {
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model: EXECUTOR,
    content: [{ type: "text", text: SECRET }],
    stop_reason: "end_turn",
    usage,
    ...more,
  };
}

export const callBlock = (id) => ({ type: "server_tool_use", id: `srvtoolu_${id}`, name: "advisor", input: {} });

export const resultBlock = (id, content = {}) => ({
  type: "advisor_tool_result",
  tool_use_id: `srvtoolu_${id}`,
  content: { type: "advisor_result", text: SECRET, ...content },
});

/** A response with one advisor call between two executor passes. By default it costs $0.006 + $0.075. */
export function advised(
  id,
  {
    prompt = counts(10_000),
    output = 1000,
    advisor = ADVISOR,
    pass = counts(1000, 100),
    stop = "end_turn",
    error = "",
    ...more
  } = {},
) {
  const advice = error ? [] : [{ type: "advisor_message", model: advisor, ...prompt, output_tokens: output }];
  const iterations = [{ type: "message", ...pass }, ...advice, { type: "message", ...pass }];
  const result = error ? { type: "advisor_tool_result_error", error_code: error } : { stop_reason: stop };
  return message(id, counts(2 * pass.input_tokens, 2 * pass.output_tokens, { iterations }), {
    content: [callBlock(id), resultBlock(id, result)],
    ...more,
  });
}

export const requestWith = (tool = {}, more = {}) => ({
  model: EXECUTOR,
  tools: [{ type: "advisor_20260301", name: "advisor", model: ADVISOR, ...tool }],
  ...more,
});

export const record = (response, minutes = 0, more = {}) => ({ timestamp: minutesIn(minutes), ...more, response });

/** In Claude Code's own order of keys. */
export function transcriptLine(response, minutes = 0, more = {}) {
  const tail = {
    uuid: "u-1",
    timestamp: minutesIn(minutes),
    cwd: "/home/someone/shop",
    sessionId: "s1",
    gitBranch: "main",
  };
  return { parentUuid: null, isSidechain: false, message: response, type: "assistant", ...tail, ...more };
}

export function streamEvents({ content, stop_reason, usage, ...head }) {
  return [
    {
      type: "message_start",
      message: {
        ...head,
        content: [],
        stop_reason: null,
        usage: counts(usage.iterations?.[0].input_tokens ?? usage.input_tokens, 1),
      },
    },
    ...content.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

export const sse = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
