const NEWLINE = 0x0a;

/** A longer line comes in pieces of exactly this size, wherever the chunks happened to end. */
const PIECE_BYTES = 1024 * 1024;

export type OnPiece = (piece: Buffer, opensLine: boolean, closesLine: boolean) => void;

/** Cuts bytes into lines without decoding them, and without ever holding a long line whole. */
export class LineSplitter {
  private held: Buffer[] = [];
  private heldBytes = 0;
  private opensLine = true;

  constructor(private readonly onPiece: OnPiece) {}

  get isBetweenLines() {
    return this.opensLine && this.heldBytes === 0;
  }

  push(chunk: Buffer) {
    let start = 0;
    while (start < chunk.length) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      while (this.heldBytes + end - start > PIECE_BYTES) {
        const cut = start + PIECE_BYTES - this.heldBytes;
        this.emit(chunk.subarray(start, cut), false);
        start = cut;
      }
      if (newline >= 0) {
        this.emit(chunk.subarray(start, end), true);
      } else {
        this.held.push(chunk.subarray(start));
        this.heldBytes += end - start;
      }
      start = end + 1;
    }
  }

  end() {
    if (this.heldBytes > 0) this.emit(Buffer.alloc(0), false);
  }

  private emit(tail: Buffer, closesLine: boolean) {
    const piece = this.heldBytes === 0 ? tail : Buffer.concat([...this.held, tail]);
    if (this.heldBytes > 0) this.held = [];
    this.heldBytes = 0;
    this.onPiece(piece, this.opensLine, closesLine);
    this.opensLine = closesLine;
  }
}
