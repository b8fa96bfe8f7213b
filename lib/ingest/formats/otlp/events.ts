import type { ReaderContext } from "@/lib/ingest/formats/reader";
import { Rejection, readDuration, readLabel } from "@/lib/ingest/parts/fields";
import { addTool, isMessage, readMessage } from "@/lib/ingest/parts/message";
import { readIteration } from "@/lib/ingest/parts/usage";
import { type JsonObject, objectOf, parseJson, textOf, unquoted } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { namesAModel } from "@/lib/usage/pricing/model-id";
import type { LogRecord } from "@/lib/usage/record";
import { attributesOf, firstOf, tagsOf, timeOrNothing } from "./attributes";

function reportedCost({ cost_usd, cost_usd_micros }: JsonObject): number {
  const dollars = cost_usd === undefined ? Number(cost_usd_micros ?? 0) / 1e6 : Number(cost_usd);
  if (!(dollars >= 0 && dollars < LIMITS.reportedDollars))
    throw new Rejection("cost_usd is not the cost of a request.");
  return Math.round(dollars * 1e9);
}

const LOOP_SOURCE = /^(?:repl_main_thread|sdk|agent:)/;

/** The event has the executor's tokens alone, but its cost includes the advisor. */
function readRequestEvent(event: JsonObject): LogRecord {
  if (event.input_tokens === undefined) throw new Rejection("The api_request event has no token counts.");
  const asked = readLabel(event.model, "model");
  const counts = {
    input_tokens: event.input_tokens,
    output_tokens: event.output_tokens,
    cache_read_input_tokens: event.cache_read_tokens,
    cache_creation_input_tokens: event.cache_creation_tokens,
    cache_creation: { ephemeral_1h_input_tokens: event.cache_creation_1h_tokens },
  };
  return {
    kind: "response",
    id: "",
    model: readLabel(namesAModel(asked) ? asked : (event.canonical_model ?? asked), "model"),
    compacts: event.query_source === "compact" || undefined,
    in_loop: LOOP_SOURCE.test(textOf(event.query_source)) || undefined,
    effort: readLabel(event.effort, "effort"),
    skill: readLabel(event["skill.name"], "skill.name"),
    agent_type: readLabel(event["agent.name"], "agent.name"),
    duration_ms: readDuration(event.duration_ms),
    speed: event.speed === "fast" ? "fast" : undefined,
    usage: { final: true, summed: true, iterations: [readIteration(counts, "message", undefined)] },
    reported_nanodollars: reportedCost(event),
  };
}

/** A long body is cut short. Its request's own event still has the cost, so nothing is lost. */
function readBodyEvent(event: JsonObject): LogRecord | undefined {
  const message = parseJson(textOf(event.body));
  // Without the request's id it could not be merged with that event, and would count twice.
  return isMessage(message) && event.request_id ? readMessage(message) : undefined;
}

/** The event names the request that called the tool. Only names are read from it, since it can hold the tool's input. */
function readToolEvent(event: JsonObject, context: ReaderContext) {
  const id = readLabel(event.request_id, "request_id");
  if (!id) return context.skip();
  const conversation = readLabel(event["session.id"], "session.id");
  const { mcp_server_name: server, mcp_tool_name: tool } = objectOf(unquoted(event.tool_parameters));
  // A transcript's name for the tool has "_" for every sign that the API does not take.
  const name = server && tool ? `mcp__${textOf(server)}__${textOf(tool)}`.replace(/[^\w-]/g, "_") : event.tool_name;
  const record: LogRecord = { kind: "tool_result", id, request_id: id, source: "claude_code", conversation };
  addTool(record, event.tool_use_id ?? String(event["event.sequence"] ?? ""), name);
  context.emit({ ...record, thread: threadOf(event) });
}

function threadOf({ agent_id, query_source }: JsonObject) {
  return readLabel(agent_id, "agent_id") ?? (textOf(query_source).startsWith("agent") ? "sidechain" : undefined);
}

/** Reads one log record. Of Claude Code's many events, three are about a response. */
export function readEvent(logged: JsonObject, resource: JsonObject, scope: string, context: ReaderContext) {
  const event = { ...resource, ...attributesOf(logged) };
  const names = [logged.eventName, objectOf(logged.body).stringValue];
  if (scope.includes("claude_code")) names.push(`claude_code.${event["event.name"]}`);
  if (names.includes("claude_code.tool_result")) return readToolEvent(event, context);
  const record = names.includes("claude_code.api_request")
    ? readRequestEvent(event)
    : names.includes("claude_code.api_response_body") && readBodyEvent(event);
  if (!record) return context.skip();

  const time = event["event.timestamp"] ?? timeOrNothing(logged.timeUnixNano);
  record.source = "claude_code";
  record.time = context.time(time ?? timeOrNothing(logged.observedTimeUnixNano), "The event's time");
  record.request_id = readLabel(event.request_id, "request_id");
  record.conversation = readLabel(event["session.id"], "session.id");
  record.thread = threadOf(event);
  record.user = readLabel(firstOf(event, "user.email", "user.account_uuid", "user.id"), "The user");
  record.tags = tagsOf(resource);
  if (!record.request_id) context.notice("event_without_id");
  if (!record.id) context.identify(record, [record.usage?.iterations, record.model, record.time]);
  context.emit(record);
}
