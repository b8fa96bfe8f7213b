import { createHash, randomBytes } from "node:crypto";
import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { isoTime } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { label } from "@/lib/ingest/options";
import { oneOf, shortName } from "@/lib/options";
import { filters, filterText } from "@/lib/query/query";
import type { AccessSettings } from "@/lib/query/settings-store";
import { SCOPES } from "@/lib/scope";
import { isTag } from "@/lib/usage/dimensions";
import { canHaveRule } from "@/lib/usage/teams";

const name = shortName.describe("The token's name.");

export const showTokens = defineAction({
  summary: "The tokens' names and scopes.",
  options: z.object({}),
  changesNothing: true,
  run: async ({ settings }) => ({
    closed: await settings.isClosed(),
    tokens: (await settings.listTokens()).map((token) => ({
      name: token.name,
      scope: token.scope,
      user: token.user,
      filter: token.filter,
      created_at: isoTime(token.created_at),
    })),
  }),
});

export const createToken = defineAction({
  summary: "Create a token. It is shown once, and from then on every request needs one.",
  options: z
    .object({
      name,
      scope: oneOf(SCOPES).describe("ingest, read or admin."),
      user: label
        .optional()
        .describe("The person whose logs it sends, for records that name none. A read token sees only theirs."),
      filter: filters
        .prefault([])
        .refine(
          (given) => given.every(({ name, value }) => value && (name === "team" || canHaveRule(name) || isTag(name))),
          "Limit it to a team, a user, a project or a tag, as in team=NAME.",
        )
        .describe("For a read token: all that it may see, as DIMENSION=VALUE. Repeatable."),
    })
    .refine(({ scope, filter }) => scope === "read" || filter.length === 0, {
      path: ["filter"],
      error: "Only a read token can be limited.",
    })
    .refine(({ user, filter }) => !user || filter.every(({ name }) => name !== "user"), {
      path: ["filter"],
      error: "Name people here or as the user, not in both.",
    }),
  async run({ settings }, given) {
    const own = given.scope === "read" && given.user ? [{ name: "user", value: given.user }] : [];
    const wanted = { ...given, user: given.user ?? null, filter: [...given.filter, ...own].map(filterText) };
    const token = newSecret("al");
    if (!(await settings.addToken({ ...wanted, hash: hashOf(token), created_at: Date.now() }))) {
      throw new LedgerError(
        "conflict",
        `There is a token named "${wanted.name}" already. Revoke it, or choose another name.`,
      );
    }
    return { ...wanted, token };
  },
});

export async function revoke(settings: AccessSettings, name: string, { keepAnAdmin }: { keepAnAdmin: boolean }) {
  const outcome = await settings.removeToken(name, keepAnAdmin);
  if (outcome === "last_admin")
    throw new LedgerError(
      "conflict",
      "This is the only admin token. Create another first, so that you are not locked out.",
    );
  return removed(outcome, `token "${name}"`);
}

export const revokeToken = defineAction({
  summary: "Revoke a token, and end the browser sessions that it began.",
  options: z.object({ name }),
  run: ({ settings }, token) => revoke(settings, token.name, { keepAnAdmin: true }),
});

export const newSecret = (prefix: string) => `${prefix}_${randomBytes(32).toString("base64url")}`;

/** With 256 random bits there is nothing to guess, so a slow hash would add nothing. */
export const hashOf = (secret: string) => createHash("sha256").update(secret).digest("hex");
