import { readFileSync } from "node:fs";
import { packageFile } from "@/lib/paths";

export interface JsonSchema {
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
}

/** The JSON Schema of each answer, by name, as the build worked it out from the answer's type. */
export const answerSchemas = (): Record<string, JsonSchema> =>
  JSON.parse(readFileSync(packageFile("dist", "answer-schemas.json"), "utf8"));

const alternativesIn = (schema?: JsonSchema) => (schema ? (schema.anyOf ?? [schema]) : []);

/** The fields that the rows of one list in an answer can have. */
export function fieldsOfTable(name: string, table: string): string[] {
  const rows = alternativesIn(answerSchemas()[name])
    .flatMap((answer) => alternativesIn(answer.properties?.[table]))
    .flatMap((list) => alternativesIn(list.items));
  return [...new Set(rows.flatMap((row) => Object.keys(row.properties ?? {})))];
}
