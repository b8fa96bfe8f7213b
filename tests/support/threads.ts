// Synthetic threads whose prompts, tools and advice are given step by step.

import { advised, counts, message, record, requestWith, SECRET } from "./logs";

export const toolBlock = (id, name) => ({ type: "tool_use", id: `toolu_${id}`, name, input: { path: SECRET } });

const cachedAs = (ttl, prompt, read) =>
  counts(0, 0, {
    cache_read_input_tokens: read,
    cache_creation_input_tokens: prompt - read,
    cache_creation: { [`ephemeral_${ttl}_input_tokens`]: prompt - read },
  });

/** A step is a prompt's size, the tools that it calls, and perhaps `consults`, `output` or the `pause` before it. */
export function thread(id, steps, { at = 0, ttl = "", model = "claude-sonnet-5", tags = { team: "a" } } = {}) {
  let minutes = at;
  return steps.map(([prompt, tools = [], { consults = false, output = 0, pause = 1 } = {}], index) => {
    const earlier = index > 0 && pause <= 5 && steps[index - 1][0] <= prompt ? steps[index - 1][0] : 0;
    const usage = { ...(ttl ? cachedAs(ttl, prompt, earlier) : counts(prompt)), output_tokens: output };
    const name = `${id}_${index}`;
    const response = consults
      ? advised(name, { model, pass: usage, prompt: counts(prompt), output: 0 })
      : message(name, usage, { model });
    response.content.push(...tools.map((tool, number) => toolBlock(`${name}_${number}`, tool)));
    response.stop_reason = tools.length > 0 ? "tool_use" : "end_turn";
    minutes += pause;
    return record(response, minutes, { conversation_id: id, tags, request: requestWith({}, { model }) });
  });
}

/** Claude Code's lines of the same responses. */
export const asSession = (records) =>
  records.flatMap(({ response, timestamp, conversation_id }) =>
    response.content.map((block) => ({
      parentUuid: null,
      message: { ...response, content: [block] },
      requestId: response.id.replace("msg_", "req_"),
      type: "assistant",
      uuid: "u",
      timestamp,
      cwd: "/work/shop",
      sessionId: conversation_id,
    })),
  );
