import { closeSync, fstatSync, openSync } from "node:fs";
import { type Found, type FoundFile, fileAt } from "./find-files";

const MOST_HELD = 200;
/** A logger may go on writing to a renamed file until it is told to open the new one. */
const QUIET_MS = 10 * 60_000;

/** Keeps the files of a watch open, so that the last lines of one that is rotated or deleted can still be read. */
export class HeldFiles {
  private readonly held = new Map<string, FoundFile & { descriptor: number }>();

  /** Adds the held files that have lost their path to those found, and holds those changed most lately. */
  include(found: Found[]): Found[] {
    const files = found.filter((one) => one.kind === "file");
    const present = new Set(files.map((file) => file.identity));
    const busiest = files.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, MOST_HELD);
    const wanted = new Set(busiest.map((file) => file.identity));
    const gone: FoundFile[] = [];
    for (const [identity, { path, inFolder, descriptor }] of this.held) {
      const now = { ...fileAt(path, inFolder, fstatSync(descriptor, { bigint: true })), descriptor };
      if (present.has(identity) ? !wanted.has(identity) : Date.now() - now.changedAt > QUIET_MS) this.release(identity);
      else if (!present.has(identity)) gone.push(now);
    }
    for (const file of busiest) if (!this.held.has(file.identity)) this.hold(file);
    // Between the rename and the new file, the path is missing, and that is no fault.
    const isRotating = (one: Found) => one.kind === "unreadable" && gone.some(({ path }) => path === one.path);
    const withDescriptor = (one: Found) =>
      one.kind === "file" ? { ...one, descriptor: this.held.get(one.identity)?.descriptor } : one;
    return [...gone, ...found.filter((one) => !isRotating(one)).map(withDescriptor)];
  }

  close() {
    for (const identity of this.held.keys()) this.release(identity);
  }

  private hold({ path, inFolder }: FoundFile) {
    try {
      const descriptor = openSync(path, "r");
      const file = fileAt(path, inFolder, fstatSync(descriptor, { bigint: true }));
      this.release(file.identity);
      this.held.set(file.identity, { ...file, descriptor });
    } catch {
      // Reading it will fail too, and say why.
    }
  }

  private release(identity: string) {
    const file = this.held.get(identity);
    if (file) closeSync(file.descriptor);
    this.held.delete(identity);
  }
}
