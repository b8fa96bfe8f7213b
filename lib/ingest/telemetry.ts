import { groupBy } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { isObject, type JsonObject, nestsDeeperThan, parseJson } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { shortName } from "@/lib/options";
import type { UsageStore } from "@/lib/query/usage-store";
import { Collector } from "./collector";
import { addReport, emptyReport, NOTICES } from "./file-report";
import { resourcesIn } from "./formats/otlp";
import { attributesOf } from "./formats/otlp/attributes";
import { serviceOf } from "./formats/otlp/spans";
import { gunzip, UnpackBudget } from "./framing/archive";
import { type Bytes, readUpTo } from "./framing/bytes";
import { Rejection } from "./parts/fields";
import { readValues } from "./read-source";

export interface ExportForm {
  isProtobuf: boolean;
  isGzipped: boolean;
}

const UNNAMED_SENDER = "OpenTelemetry";

async function decodeExport(body: Bytes, { isProtobuf, isGzipped }: ExportForm): Promise<JsonObject[]> {
  const bytes = await readUpTo(isGzipped ? gunzip(body, new UnpackBudget()) : body, LIMITS.recordBytes, "The body");
  if (isProtobuf) return (await import("./framing/protobuf")).decodeResources(bytes);
  const value = parseJson(new TextDecoder().decode(bytes));
  const resources = isObject(value) && !nestsDeeperThan(value, LIMITS.nesting) ? resourcesIn(value) : undefined;
  // An export of nothing is {}. Any other object is something else sent to the wrong route.
  const isExport = Object.keys(value ?? {}).every((key) => /^resource[A-Z]/.test(key));
  if (!resources || (resources.length === 0 && !isExport))
    throw new Rejection("The body is not an OTLP export in JSON.");
  return resources;
}

const senderOf = ({ resource }: JsonObject) =>
  shortName.safeParse(serviceOf(attributesOf(resource))).data ?? UNNAMED_SENDER;

/** Stores one OTLP export as a live batch of each service in it, and resolves once that is durable. */
export async function importTelemetry(usage: UsageStore, body: Bytes, form: ExportForm, tokenUser?: string | null) {
  const defaults = tokenUser ? { token_user: tokenUser } : undefined;
  const resources = await decodeExport(body, form).catch((error) => {
    throw error instanceof Rejection ? new LedgerError("invalid_request", error.message) : error;
  });
  const total = emptyReport();
  for (const [sender, sent] of groupBy(resources, senderOf)) {
    const collector = new Collector(async () => {});
    const report = readValues(sent, collector, { inFolder: true });
    const copies = collector.take();
    // Most exports hold no response, and those need no write.
    if (copies.length > 0 || report.rejectedCount > 0)
      await usage.receive({ heading: { name: sender, via: "live", defaults }, copies, report });
    addReport(total, report);
  }
  const warning = total.notices.includes("span_without_id") ? NOTICES.span_without_id : undefined;
  return { rejected: total.rejectedCount, message: total.rejected[0]?.reason ?? warning };
}
