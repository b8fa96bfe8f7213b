import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crc32, createGunzip } from "node:zlib";
import { Rejection } from "@/lib/ingest/parts/fields";
import { LIMITS, megabytes } from "@/lib/limits";
import { type Bytes, through } from "./bytes";

/** Signatures, as Latin-1, of containers that may hold logs and so must not be skipped in silence. */
const UNREAD_CONTAINERS = [
  { name: "tar", offset: 257, signature: "ustar" },
  { name: "bzip2", offset: 4, signature: "1AY&SY" },
  { name: "xz", offset: 0, signature: "\xfd7zXZ" },
  { name: "zstd", offset: 0, signature: "\x28\xb5\x2f\xfd" },
  { name: "7z", offset: 0, signature: "7z\xbc\xaf" },
];

export const SIGNATURE_BYTES = 262;

export function containerOf(head: Buffer): "gzip" | "zip" | undefined {
  const text = head.toString("latin1");
  if (text.startsWith("\x1f\x8b")) return "gzip";
  if (text.startsWith("PK\x03\x04") || text.startsWith("PK\x05\x06")) return "zip";
  const unread = UNREAD_CONTAINERS.find(({ offset, signature }) => text.startsWith(signature, offset));
  if (unread && (unread.name !== "tar" || text.includes("\0"))) {
    throw new Rejection(`This is a ${unread.name} file. Unpack it first: only gzip and zip are read directly.`);
  }
  return undefined;
}

/** Counts all that one file unpacks to, at any depth, and stops a decompression bomb early. */
export class UnpackBudget {
  packedBytes = 0;
  private unpackedBytes = 0;
  private entries = 0;

  spend(bytes: number) {
    this.unpackedBytes += bytes;
    if (this.unpackedBytes > LIMITS.unpackedBytes) {
      throw new Rejection(`It unpacks to more than the limit of ${megabytes(LIMITS.unpackedBytes)}.`);
    }
    if (this.unpackedBytes > Math.max(LIMITS.compressionRatioFromBytes, this.packedBytes * LIMITS.compressionRatio)) {
      throw new Rejection(`It unpacks to more than the limit of ${LIMITS.compressionRatio} times its size.`);
    }
  }

  addEntries(count: number) {
    this.entries += count;
    if (this.entries > LIMITS.archiveEntries) {
      throw new Rejection(
        `The archive has more than the limit of ${LIMITS.archiveEntries.toLocaleString("en-US")} entries.`,
      );
    }
  }
}

/** Tells damage in an archive from a failure of the stream that carries it, such as a dropped upload. */
function asDamage(error: unknown, kind: string): unknown {
  const isFromOutside =
    error instanceof Rejection || (error as Error).cause || (error as NodeJS.ErrnoException).syscall;
  return isFromOutside ? error : new Rejection(`The ${kind} is damaged, cut short or encrypted.`);
}

export async function* gunzip(bytes: Bytes, budget: UnpackBudget): Bytes {
  try {
    for await (const chunk of through<Buffer>(bytes, createGunzip({ chunkSize: 256 * 1024 }))) {
      budget.spend(chunk.length);
      yield chunk;
    }
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code?.startsWith("Z_") ? asDamage(error, "gzip file") : error;
  }
}

/** A zip's directory is at its end. The copy has no name, so it is gone with the process, however that ends. */
async function spool(bytes: Bytes): Promise<FileHandle> {
  const path = join(tmpdir(), `advisor-ledger-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  try {
    await unlink(path);
    for await (const chunk of bytes) await file.appendFile(chunk);
    return file;
  } catch (error) {
    await file.close();
    throw error;
  }
}

export async function* unzip(bytes: Bytes, budget: UnpackBudget): AsyncGenerator<{ name: string; bytes: Bytes }> {
  const { default: yauzl } = await import("yauzl");
  const file = await spool(bytes);
  try {
    const zip = await yauzl.fromFdPromise(file.fd, { autoClose: false });
    budget.addEntries(zip.entryCount);
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName.endsWith("/")) continue;
      budget.spend(entry.uncompressedSize);
      const read = async function* () {
        try {
          // Checked before any of it is used: a flipped digit would otherwise be stored as a count.
          let checksum = 0;
          for await (const chunk of await zip.openReadStreamPromise(entry)) checksum = crc32(chunk, checksum);
          if (checksum !== entry.crc32) throw new Error("Wrong checksum");
          yield* await zip.openReadStreamPromise(entry);
        } catch (error) {
          throw asDamage(error, "zip entry");
        }
      };
      yield { name: entry.fileName, bytes: read() };
    }
  } catch (error) {
    throw asDamage(error, "zip file");
  } finally {
    await file.close();
  }
}
