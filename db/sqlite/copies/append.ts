import { crc32 } from "node:zlib";
import { asStored } from "@/db/common/copies";
import type { Connection } from "@/db/connection";
import type { Deriver } from "@/db/sqlite/derived/deriver";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { getOrCreate } from "@/lib/collections";
import type { LoggedCopy } from "@/lib/ingest/types";
import { linksOf } from "@/lib/usage/derive/links";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import { forgottenIn } from "./forget";
import { groupsWith } from "./groups";
import { addHoldings, defaultsFinder, type Held } from "./holdings";
import { type Arrival, link } from "./linking";

interface Incoming extends Arrival {
  record: LogRecord;
  body: string;
  checksum: number;
}

/** Stores the copies that are new, notes which pass held each, and has what they change derived. */
export function appendCopies(
  connection: Connection,
  deriver: Deriver,
  batches: { passId: number; copies: LoggedCopy[] }[],
  importDefaults: ImportDefaults | undefined,
) {
  const ids = new Set(batches.flatMap(({ copies }) => copies.map(({ record }) => record.id)));
  const storedGroups = groupsWith(connection, ids);
  const findEqual = connection
    .statement("select id from copies where group_id = ? and checksum = ? and body = ?")
    .pluck();
  // A group is named after its first copy, and may outlive it.
  let lastId = connection
    .statement("select max(coalesce(max(id), 0), (select coalesce(max(group_id), 0) from copies)) from copies")
    .pluck()
    .get() as number;
  const newByChecksum = new Map<number, Incoming>();
  const arrivals: Incoming[] = [];

  const forgotten = forgottenIn(connection);
  const entries = new Map<string, string>();

  function hold(logged: LoggedCopy): Held {
    const { entry: path, line } = logged;
    const { record, given, body } = asStored(logged, forgotten);
    const entry = path && getOrCreate(entries, path, () => forgotten.scrubbed(path));
    const checksum = crc32(body);
    const storedGroup = storedGroups.get(record.id);
    const storedId = storedGroup && (findEqual.get(storedGroup, checksum, body) as number | undefined);
    const twin = newByChecksum.get(checksum);
    const knownId = storedId ?? (twin?.body === body ? twin.id : undefined);
    const id = knownId ?? ++lastId;
    // A copy that is known can still gain a conversation or tags from this import.
    const defaults = [given, importDefaults].flatMap((values) => (values ? { rank: 0, values } : []));
    if (!knownId || defaults.length > 0) {
      arrivals.push({
        id,
        groupId: storedId ? storedGroup : undefined,
        links: linksOf({ record, defaults }),
        record,
        body: knownId ? "" : body,
        checksum,
      });
    }
    if (!knownId) newByChecksum.set(checksum, arrivals.at(-1) as Incoming);
    return { copyId: id, entry, line, defaults: given && JSON.stringify(given) };
  }
  for (const { passId, copies } of batches) addHoldings(connection, passId, copies.map(hold));

  const defaultsOf = defaultsFinder(connection);
  const rows = new RowBuffer(connection, "copies", ["id", "group_id", "checksum", "response", "body"]);
  const groups = link(connection, arrivals, { keys: ids, groups: storedGroups });
  for (const { groupId, isNew, members } of groups) {
    const added = members.filter(({ body }) => body);
    const copies = added.map(({ id, record }) => ({ id, record, response: null, defaults: defaultsOf(id) }));
    // Most groups are new and wholly at hand, so they are derived without being read back.
    if (isNew) deriver.deriveNew(groupId, copies);
    for (const [index, { id, checksum, body }] of added.entries())
      rows.add(id, groupId, checksum, copies[index]?.response, body);
  }
  rows.flush();
  for (const { groupId, isNew, members } of groups) if (!isNew) deriver.noteChanges(groupId, members.length);
}
