import type { IncomingMessage } from "node:http";
import { PassThrough, type Readable, Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { Decompress } from "fzstd";
import { LIMITS } from "@/lib/limits";
import type { SafeObserver } from "../recorder";

/** Node 20's zlib has no zstd, which Claude Code accepts. */
function createZstdDecompress(): Transform {
  const zstd = new Decompress((chunk) => stream.push(chunk));
  const stream = new Transform({
    transform(chunk, _, done) {
      try {
        zstd.push(chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
  return stream;
}

// With these flush modes, a body that was cut off gives what it had instead of an error.
const unzip = () => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECODERS = new Map<string, () => Transform>([
  ["identity", () => new PassThrough()],
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
  ["zstd", createZstdDecompress],
]);

/**
 * Shows an observer a decompressed copy of a body that is being piped elsewhere, and never slows that pipe.
 * The copy waits for `after`, so that a quick response is not read before its request.
 * Resolves to whether the copy could be decompressed.
 */
export async function observeBody(
  body: IncomingMessage,
  create: () => SafeObserver,
  after?: unknown,
): Promise<boolean> {
  const copy = DECODERS.get(body.headers["content-encoding"]?.toLowerCase() ?? "identity")?.();
  if (!copy) return false;
  const decoded = finished(copy).then(
    () => true,
    () => false,
  );
  body.on("data", (chunk) => copy.write(chunk));
  void finished(body)
    .catch(() => {})
    .then(() => copy.end());
  await after;
  const observer = create();
  copy.on("data", observer.take);
  const isWhole = await decoded;
  // The last bytes go out first, since reading a large body takes a moment.
  await setImmediate();
  if (isWhole) observer.end();
  else observer.abandon();
  return isWhole;
}

/** The text of a whole body. Undefined where it cannot be decompressed, or unpacks past the limit of a record. */
export async function textOfBody({ headers }: IncomingMessage, body: Buffer): Promise<string | undefined> {
  const encoding = headers["content-encoding"]?.toLowerCase();
  if (!encoding) return body.toString();
  const copy = DECODERS.get(encoding)?.().end(body);
  return copy && readWhole(copy).then(String, () => undefined);
}

/** Rejects past the limit of a record. */
export async function readWhole(body: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > LIMITS.recordBytes) throw new RangeError();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
