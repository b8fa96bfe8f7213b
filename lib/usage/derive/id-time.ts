import bs58 from "bs58";

const FIRST_DATED_ID = Date.UTC(2025, 0, 1);

/** Recent message and request ids wrap a UUIDv7, whose top 48 bits are the start time. Anthropic does not document this. */
export function timeInId(id: string | undefined, now = Date.now()): number | undefined {
  const encoded = id?.match(/^(?:msg|req)_01(\w{22})$/)?.[1];
  const decoded = encoded && bs58.decodeUnsafe(encoded);
  if (!decoded) return undefined;
  // The id pads to 22 digits, and base58 turns each padding digit into a zero byte.
  const uuid = Buffer.from(decoded.subarray(-16));
  if (uuid.length < 16 || decoded.subarray(0, -16).some(Boolean)) return undefined;
  const isVersion7 = uuid.readUInt8(6) >> 4 === 7 && uuid.readUInt8(8) >> 6 === 2;
  const time = uuid.readUIntBE(0, 6);
  return isVersion7 && time >= FIRST_DATED_ID && time <= now ? time : undefined;
}
