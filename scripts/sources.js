import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

export const BUILD_STAMP = "dist/build-stamp";

const BUILT_FROM =
  "app bench cli components db lib public scripts sdk server workers next.config.mjs package-lock.json";

const filesAt = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => filesAt(join(path, name)))
    : path;

/** Goes by content, since a checkout gives every file a new time. */
export function digestOf(paths) {
  const hash = createHash("sha256");
  for (const file of paths.filter(existsSync).flatMap(filesAt)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex").slice(0, 16);
}

export const sourceDigest = () => digestOf(BUILT_FROM.split(" "));

export const hasStamp = (path, digest) => existsSync(path) && readFileSync(path, "utf8") === digest;
