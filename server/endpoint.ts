import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { ACTIONS, type ActionName } from "@/lib/admin";
import type { Scope } from "@/lib/admin/access/scope";
import { oneOf } from "@/lib/options";
import { type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import { csvPages, tableOf } from "@/lib/reports/csv";
import type { Report } from "@/lib/reports/report";
import type { Engine } from "./engine";
import type { Gate } from "./gate";

export type Method = "GET" | "POST" | "PUT" | "DELETE";

export interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  /** From the path, the query string and a JSON body, together. */
  options: RawOptions;
  engine: Engine;
  gate: Gate;
}

export interface Endpoint {
  method: Method;
  /** Under /api/v1. A part in braces is an option. */
  path: string;
  scope: Scope | "public";
  summary: string;
  options: z.ZodObject;
  /** The body is a file, and the options are in the query string. */
  takesFile?: true;
  /** Resolves to the JSON to send, unless it has answered by itself. */
  handle(call: Call): Promise<object | undefined>;
}

async function sendCsv(name: ReportName, { response, options, engine }: Call) {
  const table = tableOf(name, options.table);
  const pages = csvPages(engine.ask, name, table, options);
  // The first page comes before the headers, so that a refusal is still an error.
  const first = await pages.next();
  response.writeHead(200, {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": `attachment; filename="${options.data === "sample" ? "synthetic-" : ""}${name}-${table}.csv"`,
  });
  response.write(first.value);
  await pipeline(Readable.from(pages), response);
  return undefined;
}

export function reporting(path: string, name: ReportName): Endpoint {
  const { summary, options, tables }: Report = REPORTS[name];
  const exporting = tables && {
    format: oneOf(["json", "csv"]).default("json").describe("CSV holds one whole table."),
    table: z.enum(tables).optional().describe(`The table for CSV. By default ${tables[0]}.`),
  };
  return {
    method: "GET",
    path,
    scope: "read",
    summary,
    options: exporting ? options.safeExtend(exporting) : options,
    handle: (call) => (call.options.format === "csv" ? sendCsv(name, call) : call.engine.ask(name, call.options)),
  };
}

export function acting(method: Method, path: string, name: ActionName): Endpoint {
  const { summary, options } = ACTIONS[name];
  return { method, path, scope: "admin", summary, options, handle: (call) => call.engine.act(name, call.options) };
}
