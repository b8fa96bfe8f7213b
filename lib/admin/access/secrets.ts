import { createHash, randomBytes } from "node:crypto";

export const newSecret = (prefix: string) => `${prefix}_${randomBytes(32).toString("base64url")}`;

/** With 256 random bits there is nothing to guess, so a slow hash would add nothing. */
export const hashOf = (secret: string) => createHash("sha256").update(secret).digest("hex");
