import { createHash, randomBytes } from "node:crypto";
import { appendFileSync, lstatSync, mkdirSync } from "node:fs";
import { appendFile, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import envPaths from "env-paths";
import { sumOf } from "@/lib/collections";
import { isAlive } from "@/lib/processes";

// Records wait on disk until they are stored, so that the next process can send what this one could not.
//
// There is no lock. Each spool appends to a file that only it writes. Whoever sends a file renames it first, and a
// writer that finds its file gone writes those lines again. Records have ids, so a line that is sent twice counts once.

const LINES_PER_FILE = 500;
/** A file whose writer seems alive is taken over once it has been left alone for this long. */
const LEFT_ALONE_MS = 120_000;
const PRIVATE_FILE = { mode: 0o600 };
/** The time, the process, the spool, a digest of the token, and whether it still takes lines. */
const FILE_NAME = /^\d+-(\d+)-(\w+)-(\w+)\.(?:open|\w+\.sealed)$/;

export interface SpoolSettings {
  /** What receives the records, and from which sender. Each has a folder of its own. */
  destination: string;
  token?: string;
  /** By default the user's folder for state, or else a private one in the temporary folder. */
  folder?: string;
  maxBytes: number;
}

/** Lines that were recorded under another token than the one that sends them. */
export interface Inherited {
  /** That token's person, if the server ever named one. */
  user?: string;
}

export interface SpooledFile {
  lines: string[];
  inherited?: Inherited;
  remove(): Promise<void>;
}

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);
const randomId = () => randomBytes(4).toString("hex");
const spoolsOfThisProcess = new Set<string>();

/** Undefined where it cannot be made, or others could read or replace it. */
function privateFolder(root: string, name: string): string | undefined {
  try {
    const folder = join(root, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const [parent, own] = [lstatSync(`${root}/.`), lstatSync(folder)];
    const uid = process.getuid?.();
    const isPrivate =
      uid === undefined || (own.uid === uid && (own.mode & 0o077) === 0 && [uid, 0].includes(parent.uid));
    return own.isDirectory() && isPrivate ? folder : undefined;
  } catch {
    return undefined;
  }
}

export class Spool {
  private readonly id = randomId();
  private readonly tokenDigest: string;
  /** How many lines each of this spool's own files has. */
  private readonly own = new Map<string, number>();
  private current: string | undefined;
  private appending: Promise<unknown> | undefined;
  private serial = 0;
  private knownUser: string | undefined;

  private constructor(
    private readonly folder: string,
    private readonly settings: SpoolSettings,
  ) {
    this.tokenDigest = digestOf(`spool ${settings.token}`);
    spoolsOfThisProcess.add(this.id);
  }

  /** Undefined where there is no writable disk. */
  static open(settings: SpoolSettings): Spool | undefined {
    const chosen = settings.folder ?? process.env.ADVISOR_LEDGER_SPOOL;
    const roots = chosen
      ? [chosen]
      : [
          join(envPaths("advisor-ledger", { suffix: "" }).log, "spool"),
          join(tmpdir(), `advisor-ledger-spool-${process.getuid?.() ?? "user"}`),
        ];
    for (const root of roots) {
      const folder = privateFolder(root, digestOf(settings.destination));
      if (folder) return new Spool(folder, settings);
    }
    return undefined;
  }

  get size() {
    return sumOf(this.own.values(), (lines) => lines);
  }

  /** Takes as many of the lines as one file holds, and resolves to how many. That is 0 where the spool is full. */
  append(lines: string[], ignoresLimit = false): Promise<number> {
    const written = this.write(lines, ignoresLimit);
    this.appending = written.catch(() => {});
    return written;
  }

  private async write(lines: string[], ignoresLimit: boolean): Promise<number> {
    const hasRoom = this.current && (this.own.get(this.current) ?? LINES_PER_FILE) < LINES_PER_FILE;
    if (!hasRoom && !ignoresLimit && (await this.bytes()) >= this.settings.maxBytes) return 0;
    const name = hasRoom ? (this.current as string) : this.newName();
    const before = this.own.get(name) ?? 0;
    const some = lines.slice(0, LINES_PER_FILE - before);
    this.current = name;
    this.own.set(name, before);
    // A new line first, so that a write that a crash tore cannot take the next record with it.
    await appendFile(this.path(name), `\n${some.join("")}`, PRIVATE_FILE);
    if (!(await stat(this.path(name)).catch(() => undefined))) {
      this.own.delete(name);
      return this.write(lines, ignoresLimit);
    }
    this.own.set(name, (this.own.get(name) ?? 0) + some.length);
    return some.length;
  }

  /** For a process that is ending. The queue in memory is bounded, so this passes the limit by no more than that. */
  appendAtExit(lines: string[]) {
    appendFileSync(this.path(this.newName()), lines.join(""), PRIVATE_FILE);
  }

  /** This spool's files and those that others have left, oldest first. */
  async *files(): AsyncGenerator<SpooledFile> {
    const written = [...this.own].filter(([, lines]) => lines > 0);
    const names = (await readdir(this.folder)).sort();
    // Another process has taken over those that are gone.
    for (const [name, lines] of written)
      if (!names.includes(name) && this.own.get(name) === lines) this.own.delete(name);
    for (const name of names) {
      const [, pid, id = "", tokenDigest] = FILE_NAME.exec(name) ?? [];
      if (!tokenDigest || (id !== this.id && !(await this.isLeft(name, Number(pid), id)))) continue;
      // An append that is under way must end first, or it would find its file gone and write its lines again.
      if (name === this.current) this.current = undefined;
      await this.appending;
      const sealed = name.replace(/open$/, `${randomId()}.sealed`);
      // Another process may have taken it a moment ago.
      const text = await rename(this.path(name), this.path(sealed))
        .then(() => readFile(this.path(sealed), "utf8"))
        .catch(() => undefined);
      this.own.delete(name);
      if (text === undefined) continue;
      const lines = text.split(/(?<=\n)/).filter((line) => line.endsWith("}\n"));
      if (id === this.id) this.own.set(sealed, lines.length);
      yield {
        lines,
        inherited:
          tokenDigest === this.tokenDigest
            ? undefined
            : { user: await readFile(this.path(`${tokenDigest}.user`), "utf8").catch(() => undefined) },
        remove: () => rm(this.path(sealed), { force: true }).then(() => void this.own.delete(sealed)),
      };
    }
  }

  /** Notes whose token this is, for a process that sends these records under a later one. */
  async noteUser(user: string) {
    if (user !== this.knownUser) await writeFile(this.path(`${this.tokenDigest}.user`), user, PRIVATE_FILE);
    this.knownUser = user;
  }

  /** Leaves its files to others. */
  release() {
    spoolsOfThisProcess.delete(this.id);
  }

  private async isLeft(name: string, pid: number, id: string) {
    // In a container, the next process often has the number of the last.
    if (pid === process.pid ? !spoolsOfThisProcess.has(id) : !isAlive(pid)) return true;
    const stats = await stat(this.path(name)).catch(() => undefined);
    return stats !== undefined && Date.now() - stats.mtimeMs > LEFT_ALONE_MS;
  }

  private async bytes() {
    // The folder may have been cleaned away, as temporary ones are.
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const sizes = (await readdir(this.folder)).map((name) =>
      stat(this.path(name)).then(
        ({ size }) => size,
        () => 0,
      ),
    );
    return sumOf(await Promise.all(sizes), (size) => size);
  }

  private newName() {
    return `${Date.now()}${String(this.serial++ % 1000).padStart(3, "0")}-${process.pid}-${this.id}-${this.tokenDigest}.open`;
  }

  private path(name: string) {
    return join(this.folder, name);
  }
}
