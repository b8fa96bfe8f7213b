import { statSync } from "node:fs";
import { readFile, truncate, writeFile } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import type { TableName } from "./schema";

/** All the inserts of one write. */
export interface Entry {
  version: number;
  /** Tells this write from one of the same version that a restored backup never had. */
  token: string;
  inserts: Map<TableName, Uint8Array>;
}

const CHECKSUM_BYTES = 4;

/**
 * ClickHouse has no transaction across tables. So a write is first kept in this file, and whoever finds one here sends
 * it again before doing anything else.
 */
export class Journal {
  constructor(readonly path: string) {}

  get isEmpty() {
    return !statSync(this.path, { throwIfNoEntry: false })?.size;
  }

  keep(entry: Entry) {
    const bytes = serialize(entry);
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(crc32(bytes));
    return writeFile(this.path, [checksum, bytes], { mode: 0o600, flush: true });
  }

  /** Undefined where the file was cut short, in which case nothing of it was sent. */
  async read(): Promise<Entry | undefined> {
    const file = await readFile(this.path);
    const bytes = file.subarray(CHECKSUM_BYTES);
    return bytes.length > 0 && file.readUInt32BE() === crc32(bytes) ? deserialize(bytes) : undefined;
  }

  /** Empties the journal. `arrived` is the write that ClickHouse now has, noted as this data folder's last. */
  async clear(arrived?: Pick<Entry, "version" | "token">) {
    if (arrived)
      await writeFile(`${this.path}-last`, `${arrived.version} ${arrived.token}`, { mode: 0o600, flush: true });
    await truncate(this.path);
  }

  /** Undefined where this folder has never written, as after it was restored from a backup. */
  async lastArrived(): Promise<Pick<Entry, "version" | "token"> | undefined> {
    const [version, token] = (await readFile(`${this.path}-last`, "utf8").catch(() => "")).split(" ");
    return token ? { version: Number(version), token } : undefined;
  }
}
