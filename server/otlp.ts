import type { IncomingMessage, ServerResponse } from "node:http";
import { LedgerError } from "@/lib/errors";
import { encodeProtobuf } from "@/lib/ingest/framing/protobuf";
import { errorAnswer } from "./api";
import type { Engine } from "./engine";
import type { Gate } from "./gate";

export const OTLP_ROOT = "/api/otlp";

const PROTOBUF = "application/x-protobuf";
const JSON_BODY = "application/json";
const RETRY_SECONDS = 10;

/** Each route, with the name under which JSON counts what it rejected. */
const REJECTED_FIELDS = new Map([
  [`${OTLP_ROOT}/v1/logs`, "rejectedLogRecords"],
  [`${OTLP_ROOT}/v1/traces`, "rejectedSpans"],
  [`${OTLP_ROOT}/v1/metrics`, "rejectedDataPoints"],
]);

/** The OTLP/HTTP receiver. It answers as that protocol asks, and so not as the rest of the API does. */
export async function serveOtlp(
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
  gate: Gate,
  engine: Engine,
) {
  const type = request.headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  const isProtobuf = type === PROTOBUF;
  function send(status: number, message: "Answer" | "Status", value: object) {
    response
      .writeHead(status, { "content-type": isProtobuf ? PROTOBUF : JSON_BODY })
      .end(isProtobuf ? encodeProtobuf(message, value) : JSON.stringify(value));
  }

  try {
    const visitor = await gate.admit(request, "ingest");
    const rejectedField = REJECTED_FIELDS.get(url.pathname);
    if (!rejectedField)
      throw new LedgerError("not_found", `Set the exporter's endpoint to ${OTLP_ROOT} on this server.`);
    if (request.method !== "POST") {
      response.setHeader("allow", "POST");
      throw new LedgerError("method_not_allowed", "This route takes POST.");
    }
    if ((!isProtobuf && type !== JSON_BODY) || !["identity", "gzip"].includes(encoding))
      return send(415, "Status", { message: `Send ${PROTOBUF} or ${JSON_BODY}, plain or with gzip.` });

    const form = { isProtobuf, isGzipped: encoding === "gzip" };
    const { rejected, message } = await engine.importTelemetry(request, form, visitor?.user);
    const partialSuccess = { [isProtobuf ? "rejected" : rejectedField]: String(rejected), errorMessage: message };
    send(200, "Answer", message ? { partialSuccess } : {});
  } catch (error) {
    const { status, body } = errorAnswer(error);
    if (status === 401) response.setHeader("www-authenticate", "Bearer");
    // Of the server's faults, exporters try again only after a 502, 503 or 504. Any other would lose the batch.
    const mayPass = status >= 500 || status === 409;
    if (mayPass) response.setHeader("retry-after", RETRY_SECONDS);
    send(mayPass ? 503 : status, "Status", { message: body.error.message });
  }
}
