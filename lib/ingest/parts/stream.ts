import { type JsonObject, objectOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { applyBlock, applyDiagnostics, applyStop, type CallOrder } from "./message";
import { applyRequest, type RequestFacts, toolCallsIn } from "./request";
import { applyUsage } from "./usage";

const EVENT_TYPES = /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop)|ping)$/;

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
      const counted = Object.entries(objectOf(event.usage)).filter(([, count]) => count !== null);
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
    return record.advice || record.fallbacks || record.tool_calls ? record : undefined;
  }
}
