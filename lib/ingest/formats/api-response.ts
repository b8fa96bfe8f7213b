import { isSameData } from "@/lib/collections";
import { emitResponse } from "@/lib/ingest/parts/context";
import { readLabel } from "@/lib/ingest/parts/fields";
import { isMessage, isSynthetic, readMessage } from "@/lib/ingest/parts/message";
import { applyUsage, hasCounts } from "@/lib/ingest/parts/usage";
import { objectOf, unquoted } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import type { ReaderFactory } from "./reader";

const USAGE_KEY =
  /_tokens(?:_details)?$|^(?:cache_creation|iterations|server_tool_use|service_tier|inference_geo|speed|fallback_credit)$/;

/** A whole response, alone or as a Message Batches result. */
export const apiResponseReader: ReaderFactory = (context) => ({
  read(value, envelopes) {
    const isBatchResult = "custom_id" in value && "type" in objectOf(value.result);
    const message = isBatchResult ? objectOf(value.result).message : value;
    if (!isMessage(message) || isSynthetic(message)) return false;
    const record = readMessage(message);
    if (isBatchResult) record.service_tier = "batch";
    emitResponse(context, record, [value, ...envelopes], message.content);
    return true;
  },
});

/** The bare `usage` object, or one with just `usage` and perhaps `model`. */
export const loneUsageReader: ReaderFactory = (context) => ({
  read(value, envelopes) {
    // Elsewhere in a log line, token counts are as likely a metric about a response that is logged too.
    if (envelopes.length > 0 && !isSameData(unquoted(envelopes[0]?.response), value)) return false;
    const keys = Object.keys(value);
    const usage = keys.every((key) => key === "usage" || key === "model")
      ? value.usage
      : keys.every((key) => USAGE_KEY.test(key)) && value;
    if (!hasCounts(usage) || isSynthetic(value)) return false;
    const record: LogRecord = { kind: "response", id: "", model: readLabel(value.model, "model") };
    applyUsage(record, usage);
    emitResponse(context, record, envelopes);
    return true;
  },
});
