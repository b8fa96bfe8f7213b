import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import * as z from "zod";
import { ACTIONS, type ActionName } from "@/lib/admin";
import { oneOf, parseOptions, takenBy } from "@/lib/options";
import type { Actor } from "@/lib/query/settings-store";
import { type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import { csvPages } from "@/lib/reports/csv";
import type { Report } from "@/lib/reports/report";
import type { Scope } from "@/lib/scope";
import type { Answers } from "./answers";
import type { Engine } from "./engine";
import type { Gate, Visitor } from "./gate";

export type Method = "GET" | "POST" | "PUT" | "DELETE";

interface Call {
  /** From the path, the query string and a JSON body, together. */
  options: RawOptions;
  engine: Engine;
  visitor: Visitor | undefined;
  actor: Actor;
}

interface SocketCall extends Call {
  request: IncomingMessage;
  response: ServerResponse;
  gate: Gate;
}

type EndpointAnswering<Name extends keyof Answers> = {
  method: Method;
  /** Under /api/v1. A part in braces is an option. */
  path: string;
  scope: Scope | "public";
  summary: string;
  options: z.ZodObject;
  /** Names the type of its answer, and so its schema. */
  answer: Name;
  /** The body is a file, and the options are in the query string. */
  takesFile?: true;
} & (
  | { needsSocket?: undefined; handle(call: Call): Promise<Answers[Name] | Response> }
  | {
      /** It streams an upload or signs in, so the server in front of the app answers it. */
      needsSocket: true;
      handle(call: SocketCall): Promise<Answers[Name]>;
    }
);

export type Endpoint = { [Name in keyof Answers]: EndpointAnswering<Name> }[keyof Answers];

export const JSON_TYPE = "application/json; charset=utf-8";

export const jsonResponse = (json: string, status = 200) =>
  new Response(json, { status, headers: { "content-type": JSON_TYPE } });

const FILE_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/x-ndjson" };

/** A download that is sent as it is made. */
export async function fileResponse(
  chunks: AsyncGenerator<string>,
  name: string,
  type: keyof typeof FILE_TYPES,
  { data }: RawOptions,
) {
  // The first chunk comes before the headers, so that a refusal is still an error.
  const first = await chunks.next();
  async function* bytes() {
    yield Buffer.from(first.value);
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  const body = Readable.from(bytes(), { objectMode: false }).once("close", () =>
    chunks.return(undefined).catch(() => {}),
  );
  return new Response(Readable.toWeb(body) as ReadableStream, {
    headers: {
      "content-type": FILE_TYPES[type],
      "content-disposition": `attachment; filename="${data === "sample" ? "synthetic-" : ""}${name}.${type}"`,
    },
  });
}

function csvResponse(name: ReportName, table: string, { options, engine, visitor }: Call) {
  const pages = csvPages((cursor) => engine.csvPage(name, table, { ...options, cursor }, visitor?.only));
  return fileResponse(pages, `${name}-${table}`, "csv", options);
}

const exportOptions = (tables: string[]) =>
  z.object({
    format: oneOf(["json", "csv"]).default("json").describe("CSV holds one whole table."),
    table: z
      .enum(tables)
      .default(tables[0] as string)
      .describe("The table for CSV."),
  });

export function reporting(path: string, name: ReportName): Endpoint {
  const { summary, options, tables, isForAdmins }: Report = REPORTS[name];
  const exporting = tables && exportOptions(tables);
  return {
    method: "GET",
    path,
    scope: isForAdmins ? "admin" : "read",
    summary,
    options: exporting ? options.safeExtend(exporting.shape) : options,
    answer: name,
    async handle(call: Call) {
      const asked = exporting && parseOptions(exporting, call.options);
      const own = takenBy(options, call.options);
      if (asked?.format === "csv") return csvResponse(name, asked.table, { ...call, options: own });
      return jsonResponse(await call.engine.json(name, own, call.visitor?.only));
    },
  } as Endpoint;
}

export function acting(method: Method, path: string, name: ActionName): Endpoint {
  const { summary, options } = ACTIONS[name];
  const handle = (call: Call) => call.engine.acting(call.actor)(name, call.options);
  return { method, path, scope: "admin", summary, options, answer: name, handle } as Endpoint;
}
