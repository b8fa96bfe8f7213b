import { type JsonObject, objectOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { applyBlock, applyDiagnostics, applyStop, type CallOrder } from "./message";
import { applyRequest, type RequestFacts, toolCallsIn } from "./request";
import { applyUsage } from "./usage";

const EVENT_TYPES = /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop)|ping)$/;

const PROMPT_COUNTS = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

export const isStreamEvent = (value: JsonObject) => typeof value.type === "string" && EVENT_TYPES.test(value.type);

/** A response between its first event and its last. Each event gives a partial record, and merging makes them one. */
export class OpenStream {
  readonly order: CallOrder = [];
  private readonly toolCalls: JsonObject[] = [];

  constructor(
    readonly id: string,
    public usage: JsonObject = {},
    private readonly request?: RequestFacts,
  ) {}

  /** What an event after `message_start` adds, if anything. */
  read(event: JsonObject, lineTime?: number): LogRecord | undefined {
    const record: LogRecord = { kind: "response", id: this.id };
    if (event.type === "message_delta") {
      const usage = objectOf(event.usage);
      // Some gateways repeat the prompt as zeros. No prompt is empty, so the opening counts then stand.
      const hasPrompt = PROMPT_COUNTS.some((field) => ![0, "0", null, undefined].includes(usage[field] as number));
      const isFinal = (field: string) => hasPrompt || !(PROMPT_COUNTS.includes(field) || field === "cache_creation");
      const counted = Object.entries(usage).filter(([field, count]) => count !== null && isFinal(field));
      this.usage = { ...this.usage, ...Object.fromEntries(counted) };
      applyStop(record, objectOf(event.delta));
      applyUsage(record, this.usage);
      applyDiagnostics(record, { ...objectOf(event.delta), ...event });
      return record;
    }
    if (event.type !== "content_block_start") return undefined;
    const block = objectOf(event.content_block);
    applyBlock(record, block, this.order, lineTime);
    if (this.request?.history && toolCallsIn([block]).length > 0) {
      this.toolCalls.push({ type: block.type, id: block.id });
      applyRequest(record, this.request, this.toolCalls);
    }
    return record.advice || record.fallbacks || record.tools || record.tool_calls ? record : undefined;
  }
}
