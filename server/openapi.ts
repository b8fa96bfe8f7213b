import * as z from "zod";
import { groupBy } from "@/lib/collections";
import { answerSchemas } from "@/lib/reports/schemas";
import type { Endpoint } from "./endpoint";

export const API_ROOT = "/api/v1";

const json = (schema: object) => ({ "application/json": { schema } });

const schemaNamed = (name: string) => ({ $ref: `#/components/schemas/${name}` });

export const takesJson = ({ method, takesFile }: Endpoint) => !takesFile && (method === "POST" || method === "PUT");

function operationOf(endpoint: Endpoint) {
  const { path, scope, summary, options, answer, takesFile } = endpoint;
  const { $schema: _, ...schema } = z.toJSONSchema(options, { io: "input", unrepresentable: "any" });
  const parameters = Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const { description, ...own } = property as z.core.JSONSchema.JSONSchema;
    const isInPath = path.includes(`{${name}}`);
    return {
      name,
      in: isInPath ? "path" : "query",
      required: isInPath || Boolean(schema.required?.includes(name)),
      description,
      schema: own,
    };
  });
  const file = { required: true, content: { "*/*": { schema: { type: "string", format: "binary" } } } };
  return {
    summary,
    security: scope === "public" ? [] : [{ token: [scope] }],
    ...(takesJson(endpoint)
      ? { requestBody: { content: json(schema) } }
      : { parameters, requestBody: takesFile && file }),
    responses: {
      200: {
        description: "The answer. Money is a decimal string in USD, and null is unknown.",
        content: {
          [answer === "export" ? "application/x-ndjson" : "application/json"]: { schema: schemaNamed(answer) },
          ...("format" in options.shape && { "text/csv": { schema: { type: "string" } } }),
        },
      },
      default: { description: "An error.", content: json(schemaNamed("Error")) },
    },
  };
}

/** Made from the schemas that check the requests and from the types of the answers, so that it cannot differ from either. */
export function openApiDocument(endpoints: Endpoint[], version: string) {
  const paths = [...groupBy(endpoints, (endpoint) => endpoint.path)].map(([path, same]) => [
    API_ROOT + path,
    Object.fromEntries(same.map((endpoint) => [endpoint.method.toLowerCase(), operationOf(endpoint)])),
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "Advisor Ledger", version },
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: answerSchemas(),
    },
  };
}
