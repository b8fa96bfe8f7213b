import { type ImportRow, withStatus } from "@/db/common/imports";
import type { Page, Sender } from "@/lib/query/usage-store";
import { numbers, Parameters } from "./parameters";
import type { Server } from "./server";
import type { Write } from "./write";

export interface Import extends ImportRow {
  /** The logged id of the newest response that it was sent. */
  lastResponseId?: string;
}

export async function importsWhere(server: Server, condition: string, parameters?: Parameters): Promise<Import[]> {
  const bodies = await server.column<string>(`select body from imports final where ${condition}`, parameters);
  return bodies.map((body) => JSON.parse(body));
}

export const importsNumbered = (server: Server, ids: Iterable<number>) => importsWhere(server, `id in ${numbers(ids)}`);

export async function importOfSenderDay(server: Server, senderDay: string): Promise<Import | undefined> {
  const parameters = new Parameters();
  return (await importsWhere(server, `sender_day = ${parameters.text(senderDay)}`, parameters))[0];
}

export function putImport(write: Write, row: Import) {
  // ClickHouse finds nothing in JSON that holds half of a character, and `listSenders` looks inside this.
  const body = JSON.stringify(row, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  write.put("imports", { id: row.id, sender_day: row.sender_day?.toWellFormed() ?? "", body });
}

export async function listImports(server: Server, { after, limit }: Page) {
  const before = Number(after?.[0] ?? Number.MAX_SAFE_INTEGER);
  const rows = await importsWhere(server, `id < ${before} order by id desc limit ${limit}`);
  return rows.map((row) => ({ ...withStatus(row), cursor: [row.id] }));
}

export async function listSenders(server: Server): Promise<Sender[]> {
  const rows = await server.select<[string, number, number]>(`
    select argMax(body, id), min(JSONExtractUInt(body, 'started_at')), max(JSONExtractUInt(body, 'heartbeat_at')) as heard
    from imports final where JSONExtractString(body, 'via') = 'live' group by JSONExtractString(body, 'name') order by heard desc`);
  return rows.map(([body, firstHeardAt, lastHeardAt]) => {
    const latest: Import = JSON.parse(body);
    const { name, lastResponseId } = latest;
    return { name, firstHeardAt, lastHeardAt, latestImport: withStatus(latest), lastResponseId };
  });
}
