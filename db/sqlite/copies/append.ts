import { crc32 } from "node:zlib";
import { asStored } from "@/db/common/copies";
import { linkKeysOf } from "@/db/common/link-keys";
import type { Connection } from "@/db/connection";
import type { Deriver } from "@/db/sqlite/derived/deriver";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { getOrCreate } from "@/lib/collections";
import type { LoggedCopy } from "@/lib/ingest/types";
import type { ImportDefaults } from "@/lib/usage/record";
import { forgottenIn } from "./forget";
import type { StoredCopy } from "./groups";
import { addHoldings, defaultsFinder, type Held } from "./holdings";
import { type Arrival, groupsLinkedTo, link } from "./linking";

interface Incoming extends Arrival, Held, StoredCopy {
  body: string;
  checksum: number;
  isNew: boolean;
}

/** Stores the copies that are new, notes which pass held each, and has what they change derived. */
export function appendCopies(
  connection: Connection,
  deriver: Deriver,
  batches: { passId: number; copies: LoggedCopy[] }[],
  importDefaults: ImportDefaults | undefined,
) {
  const forgotten = forgottenIn(connection);
  const entries = new Map<string, string>();
  const ofImport = importDefaults ? [{ rank: 0, values: importDefaults }] : [];

  function receive(logged: LoggedCopy): Incoming {
    const { entry: path, line } = logged;
    const { record, given, body } = asStored(logged, forgotten);
    const defaults = given ? [{ rank: 0, values: given }, ...ofImport] : ofImport;
    return {
      id: 0,
      groupId: undefined,
      isNew: false,
      record,
      defaults,
      response: null,
      body,
      checksum: crc32(body),
      links: linkKeysOf({ record, defaults }),
      entry: path && getOrCreate(entries, path, () => forgotten.scrubbed(path)),
      line,
      sendersDefaults: given && JSON.stringify(given),
    };
  }
  const passes = batches.map(({ passId, copies }) => ({ passId, held: copies.map(receive) }));
  const incoming = passes.flatMap(({ held }) => held);
  const storedGroups = groupsLinkedTo(connection, incoming);
  giveIds(connection, incoming, storedGroups);
  for (const { passId, held } of passes) addHoldings(connection, passId, held);

  const defaultsOf = defaultsFinder(connection);
  const rows = new RowBuffer(connection, "copies", ["id", "group_id", "checksum", "response", "body"]);
  // A copy that is known can still gain a conversation or tags from this import.
  const arrivals = incoming.filter(({ isNew, defaults }) => isNew || defaults.length > 0);
  const groups = link(connection, arrivals, storedGroups);
  for (const { groupId, isNew, members } of groups) {
    const added = members.filter((member) => member.isNew);
    // Most groups are new and wholly at hand, so they are derived without being read back.
    if (isNew) {
      for (const copy of added) copy.defaults = defaultsOf(copy.id);
      deriver.deriveNew(groupId, added);
    }
    for (const copy of added) copy.groupId = groupId;
  }
  // In the order of their ids, which fills each page of the table.
  for (const { id, groupId, checksum, response, body, isNew } of arrivals)
    if (isNew) rows.add(id, groupId, checksum, response, body);
  rows.flush();
  for (const { groupId, isNew, members } of groups) if (!isNew) deriver.noteChanges(groupId, members.length);
}

/** Each copy takes the id of an equal one, stored or earlier in the list, or else a new id. */
function giveIds(connection: Connection, incoming: Incoming[], storedGroups: Map<number, number>) {
  const findEqual = connection
    .statement("select id from copies where group_id = ? and checksum = ? and body = ?")
    .pluck();
  // A group is named after its first copy, and may outlive it.
  let lastId = connection
    .statement("select max(coalesce(max(id), 0), (select coalesce(max(group_id), 0) from copies)) from copies")
    .pluck()
    .get() as number;
  const newByChecksum = new Map<number, Incoming>();
  for (const copy of incoming) {
    const { checksum, body, links } = copy;
    // Any key of a stored copy leads to its group.
    const storedGroup = storedGroups.get(links.has[0] as number);
    const storedId = storedGroup && (findEqual.get(storedGroup, checksum, body) as number | undefined);
    const twin = newByChecksum.get(checksum);
    const knownId = storedId ?? (twin?.body === body ? twin.id : undefined);
    copy.id = knownId ?? ++lastId;
    copy.isNew = !knownId;
    if (storedId) copy.groupId = storedGroup;
    if (!knownId) newByChecksum.set(checksum, copy);
  }
}
