import { Rejection } from "@/lib/ingest/parts/fields";
import { skipOtherMaker } from "@/lib/ingest/parts/framework";
import { objectOf, textOf } from "@/lib/json";
import type { ReaderFactory } from "./reader";

const PRINTED_OBJECTS = [
  {
    sign: /Message(?:\[\w*\])?\(id=['"]msg_|Usage\([^)]*_tokens=|'id': 'msg_|'(?:input|output)_tokens': \d/,
    reason: "This is Python's print(response), not JSON. Log response.to_json(indent=None) instead.",
  },
  {
    sign: /\bid: 'msg_|^\[object Object\]/,
    reason: "This is Node's console.log(response), not JSON. Log JSON.stringify(response) instead.",
  },
];

/** Names the cause where text is a response that was printed rather than serialised. */
export const printedObjectReason = (text: string) => PRINTED_OBJECTS.find(({ sign }) => sign.test(text))?.reason;

const OTHER_MAKERS = /^(?:\w+\/)?(?:gpt|o\d|text-|gemini|llama|mistral|deepseek|grok|qwen)/i;

/** A gateway's copy in OpenAI's shape. Its totals leave the advisor out, so storing it would understate the cost. */
export const openAiShapeReader: ReaderFactory = (context) => ({
  read(value) {
    const hasOpenAiUsage = "prompt_tokens" in objectOf(value.usage) && value.type !== "message";
    if (!hasOpenAiUsage && !(value.object === "response" && value.usage)) return false;
    if (OTHER_MAKERS.test(textOf(value.model))) return skipOtherMaker(context);
    throw new Rejection(
      "This is a log in OpenAI's shape, as LiteLLM and other gateways write it. It has lost the advisor's cost and Anthropic's ids. Put `advisor-ledger proxy` between the gateway and Anthropic instead.",
    );
  },
});
