import { type BigIntStats, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ascending } from "@/lib/collections";
import { unreadableReason } from "./read-file";
import { holdsNoLogs } from "./read-source";

/** File times are coarse, so a file this fresh could change again without them showing it. */
const SETTLING_MS = 2000;

export interface FoundFile {
  kind: "file";
  path: string;
  inFolder: boolean;
  /** The file's device and inode, which stay the same when it is renamed. */
  identity: string;
  size: number;
  changedAt: number;
  stamp: string;
  isSettled: boolean;
  descriptor?: number;
}

export type Found = FoundFile | { kind: "pipe"; path: string } | { kind: "unreadable"; path: string; reason: string };

/** The files at some paths, each once. Folders recurse, and links are followed. */
export function findFiles(paths: string[]): Found[] {
  const found: Found[] = [];
  const seen = new Set<string>();

  function visit(path: string, inFolder: boolean) {
    try {
      const stats = statSync(path, { bigint: true });
      const identity = identityOf(path, stats);
      if (seen.has(identity)) return;
      seen.add(identity);
      if (stats.isDirectory()) {
        for (const name of readdirSync(path).sort(ascending))
          if (!holdsNoLogs(name, path)) visit(join(path, name), true);
      } else if (stats.isFile()) found.push(fileAt(path, inFolder, stats));
      else if (!inFolder) found.push({ kind: "pipe", path });
    } catch (error) {
      // In a folder, that is a dangling link or a file cleaned up a moment ago.
      const hasVanished = inFolder && (error as NodeJS.ErrnoException).code === "ENOENT";
      if (!hasVanished) found.push({ kind: "unreadable", path, reason: unreadableReason(error) });
    }
  }

  for (const path of paths) visit(path, false);
  return found;
}

const identityOf = (path: string, stats: BigIntStats) => (stats.ino ? `${stats.dev}:${stats.ino}` : path);

export function fileAt(path: string, inFolder: boolean, stats: BigIntStats): FoundFile {
  const stamp = [stats.size, stats.mtimeNs, stats.ctimeNs, stats.ino].join(":");
  return {
    kind: "file",
    path,
    inFolder,
    identity: identityOf(path, stats),
    changedAt: Number(stats.ctimeMs),
    size: Number(stats.size),
    stamp,
    isSettled: Date.now() - Number(stats.ctimeMs) > SETTLING_MS,
  };
}
