import { pipeline, Readable, type Transform } from "node:stream";
import { LedgerError } from "@/lib/errors";
import { megabytes } from "@/lib/limits";

export type Bytes = AsyncIterable<Buffer>;

/** Only a byte-order mark may choose the encoding: a log can quote a web page's charset tag. */
export const BY_BYTE_ORDER_MARK = { defaultEncoding: "UTF-8", maxBytes: 3 };

/** The first bytes, and all of them still to read. */
export async function peek(bytes: Bytes, length: number): Promise<{ head: Buffer; bytes: Bytes }> {
  const iterator = bytes[Symbol.asyncIterator]();
  const taken: Buffer[] = [];
  for (let size = 0; size < length; ) {
    const next = await iterator.next();
    if (next.done) break;
    taken.push(next.value);
    size += next.value.length;
  }
  const head = Buffer.concat(taken.map((chunk) => chunk.subarray(0, length)));
  async function* all() {
    try {
      yield* taken.splice(0);
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, bytes: all() };
}

/** An error on either side surfaces where the result is read. */
export const through = <Chunk>(bytes: Bytes, transform: Transform): AsyncIterable<Chunk> =>
  pipeline(Readable.from(bytes, { objectMode: false }), transform, () => {});

/** UTF-8 stays as bytes, since most lines of a transcript never need decoding. UTF-16 opens with its mark. */
export const isUtf8 = (head: Buffer) => !/^(?:fffe|feff)/.test(head.toString("hex", 0, 2));

/** A binary OTLP export opens with its first field, and soon has a second. No text has that second byte. */
export const isProtobuf = (head: Buffer) => head[0] === 0x0a && head.includes(0x12);

/** Text has no control characters but blanks, a terminal's colours and the NULs that a crash leaves. */
export function isBinary(head: Buffer): boolean {
  const controls = head.filter((byte) => (byte > 0 && byte < 0x08) || (byte > 0x0d && byte < 0x1b));
  // A log with such bytes in a logger's prefix still has its JSON.
  return controls.length > 0 && !head.includes('{"');
}

export async function* transcode(bytes: Bytes): Bytes {
  const { DecodeStream } = await import("encoding-sniffer");
  for await (const text of through<string>(bytes, new DecodeStream(BY_BYTE_ORDER_MARK))) yield Buffer.from(text);
}

/** All of a small input, refused as soon as it passes the limit. `what` opens the message. */
export async function readUpTo(bytes: Bytes, limit: number, what: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > limit) throw new LedgerError("too_large", `${what} is larger than the limit of ${megabytes(limit)}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
