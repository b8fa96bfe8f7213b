const CHUNK_LENGTH = 32_768;

/** Text becomes bytes a little at a time, since strings that live until the commit keep the garbage collector busy. */
export class Lines {
  private readonly chunks: Buffer[] = [];
  private text = "";

  add(line: string) {
    this.text += `${line}\n`;
    if (this.text.length < CHUNK_LENGTH) return;
    this.chunks.push(Buffer.from(this.text));
    this.text = "";
  }

  get bytes() {
    return Buffer.concat([...this.chunks, Buffer.from(this.text)]);
  }
}
